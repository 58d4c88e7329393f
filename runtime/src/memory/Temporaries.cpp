#include "memory/Temporaries.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace looplift::temporaries {
namespace {

struct Size {
  std::atomic<std::size_t> bytes;
  /// How many more blocks must be freed unread, since the host last filled one.
  std::atomic<unsigned> wait;
  unsigned lastWait;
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

bool isExpected(std::size_t bytes) {
  const Size *size = find(bytes);
  return size && size->wait == 0;
}

void freedUnread(std::size_t bytes) {
  if (Size *size = find(bytes)) {
    size->wait -= size->wait > 0 ? 1 : 0;
    return;
  }
  Size &oldest = latest[count++ % latest.size()];
  oldest.bytes = bytes;
  oldest.wait = oldest.lastWait = 0;
}

void filledByHost(std::size_t bytes) {
  constexpr unsigned longestWait = 1024;
  if (Size *size = find(bytes); size && size->wait == 0)
    size->wait = size->lastWait = std::clamp(2 * size->lastWait, 1U, longestWait);
}

} // namespace looplift::temporaries
