#include "memory/mirrors/Temporaries.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace looplift::temporaries {
namespace {

struct Size {
  std::atomic<std::size_t> bytes;
  /// How many more blocks are guarded.
  std::atomic<int> credit;
};

constinit std::array<Size, 64> latest{};
std::atomic<std::size_t> count = 0;

Size *find(std::size_t bytes) {
  Size *const end = latest.data() + std::min<std::size_t>(count, latest.size());
  Size *const found =
      std::find_if(latest.data(), end, [&](Size &size) { return size.bytes == bytes; });
  return found == end ? nullptr : found;
}

} // namespace

void expectMore(std::size_t bytes) {
  constexpr int fullCredit = 32;
  Size *size = find(bytes);
  if (!size) size = &latest[count++ % latest.size()];
  size->bytes = bytes;
  size->credit = fullCredit;
}

void expectIfNew(std::size_t bytes) {
  if (!find(bytes)) expectMore(bytes);
}

bool claim(std::size_t bytes) {
  Size *size = find(bytes);
  if (!size || size->credit <= 0) return false;
  --size->credit;
  return true;
}

bool isKnown(std::size_t bytes) { return find(bytes) != nullptr; }

} // namespace looplift::temporaries
