#include "placement/History.h"

#include "memory/mirrors/Lock.h"

#include <algorithm>
#include <cmath>

namespace looplift {

History &historyOf(Site &site, double work) {
  constexpr int leastExponent = 8;
  constexpr int sizes = 18;
  const std::atomic_ref all(site.histories);
  if (!all.load(std::memory_order_acquire)) {
    const LockedMirrors lock;
    if (!all.load()) {
      History *made = PrivateAllocator<History>().allocate(sizes);
      std::uninitialized_default_construct_n(made, sizes);
      all = made;
    }
  }
  const int size = work >= 1 ? (std::ilogb(work) - leastExponent) / 2 : 0;
  return all.load(std::memory_order_relaxed)[std::clamp(size, 0, sizes - 1)];
}

} // namespace looplift
