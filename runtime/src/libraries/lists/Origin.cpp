#include "libraries/lists/Origin.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace looplift::contraction {

void Origin::record(Region &region, std::span<const Interval> loads) {
  // Loads walk through a few arrays side by side, and skip the members that they do not need.
  constexpr std::size_t mostArrays = 16;
  constexpr Address widestGap = 64;
  for (const Interval load : loads) {
    const auto latest = ranges_ | std::views::reverse | std::views::take(mostArrays);
    const auto near = std::ranges::find_if(latest, [&](Interval range) {
      return load.first <= range.end + widestGap && range.first <= load.end + widestGap;
    });
    if (near == latest.end())
      ranges_.push_back(load);
    else
      *near = *near | load;
  }
  for (const Interval range : ranges_) {
    bytes_.resize(bytes_.size() + range.size());
    region.loadBytes(&bytes_[bytes_.size() - range.size()], pointerTo(range.first), 0,
                     range.size());
  }
}

bool Origin::holdsFor(Region &region, const Origin &other) const {
  if (id_ != other.id_ || arguments_ != other.arguments_) return false;
  std::vector<char> now;
  const char *then = bytes_.data();
  for (const Interval range : ranges_) {
    now.resize(range.size());
    // Memory that cannot be read any more must differ.
    now[0] = static_cast<char>(~then[0]);
    region.loadBytes(now.data(), pointerTo(range.first), 0, range.size());
    if (std::memcmp(now.data(), then, range.size()) != 0) return false;
    then += range.size();
  }
  return true;
}

} // namespace looplift::contraction
