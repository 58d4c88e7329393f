#include "memory/Temporaries.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace looplift::temporaries {
namespace {

struct Size {
  std::atomic<std::size_t> bytes;
  std::atomic<bool> pays;
};

std::array<Size, 64> latest;
std::atomic<std::size_t> count = 0;

Size *find(std::size_t bytes) {
  Size *const end = latest.data() + std::min<std::size_t>(count, latest.size());
  Size *const found =
      std::find_if(latest.data(), end, [&](Size &size) { return size.bytes == bytes; });
  return found == end ? nullptr : found;
}

} // namespace

bool isExpected(std::size_t bytes) {
  const Size *size = find(bytes);
  return size && size->pays;
}

void freedUnread(std::size_t bytes) {
  if (find(bytes)) return;
  Size &oldest = latest[count++ % latest.size()];
  oldest.bytes = bytes;
  oldest.pays = true;
}

void filledByHost(std::size_t bytes) {
  if (Size *size = find(bytes)) size->pays = false;
}

} // namespace looplift::temporaries
