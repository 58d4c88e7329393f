#include "libraries/lists/Waves.h"

#include <numeric>

namespace looplift::contraction {
namespace {

/// `later` starts within the hull of `earlier`. Tiles of one matrix interleave, yet are apart.
bool mayShareBytes(const Patch &earlier, const Patch &later) {
  if (earlier.runs == 1 || (later.runs > 1 && later.pitch != earlier.pitch)) return true;
  const auto phase = static_cast<long>(later.first - earlier.first) % earlier.pitch;
  return phase < earlier.runBytes || phase + later.runBytes > earlier.pitch;
}

/// Disjoint sets of patches.
class Families {
public:
  explicit Families(std::size_t patches) : parents_(patches) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }
  std::size_t of(std::size_t patch) {
    while (parents_[patch] != patch) patch = parents_[patch] = parents_[parents_[patch]];
    return patch;
  }
  void join(std::size_t patch, std::size_t other) { parents_[of(patch)] = of(other); }

private:
  std::vector<std::size_t> parents_;
};

} // namespace

std::vector<long> assignWaves(std::span<const Patch> patches) {
  std::vector<std::size_t> byAddress(patches.size());
  std::iota(byAddress.begin(), byAddress.end(), 0);
  std::ranges::sort(byAddress, {}, [&](std::size_t index) { return patches[index]; });

  Families families(patches.size());
  // The distinct patches whose hulls reach the address that the sweep has come to.
  std::vector<std::size_t> open;
  for (const std::size_t index : byAddress) {
    const Patch &patch = patches[index];
    if (!open.empty() && patches[open.back()] == patch) {
      families.join(index, open.back());
      continue;
    }
    std::erase_if(open,
                  [&](std::size_t other) { return patches[other].hull().end <= patch.first; });
    for (const std::size_t other : open)
      if (mayShareBytes(patches[other], patch)) families.join(index, other);
    open.push_back(index);
  }

  std::vector<long> seen(patches.size());
  std::vector<long> waves(patches.size());
  for (std::size_t index = 0; index < waves.size(); ++index)
    waves[index] = seen[families.of(index)]++;
  return waves;
}

} // namespace looplift::contraction
