#include "boundary/allocator/GuardedSpares.h"

#include "memory/host/HeapBlocks.h"
#include "memory/host/Padding.h"
#include "memory/mirrors/Lock.h"
#include "memory/mirrors/Temporaries.h"
#include "trace/Report.h"

namespace looplift::boundary::spares {
namespace {

constexpr std::size_t mostSpares = 512;
/// Addresses count against the limits of the process too.
constexpr std::size_t mostBytes = std::size_t{4} << 30;

struct Spares : PrivateVector<Interval> {};
/// Oldest first, under the runtime's lock.
Spares &kept() { return immortal<Spares>(); }
std::atomic<std::size_t> keptBytes = 0;

// Any caller of malloc may hold a lock that the owner of ours is waiting for. So only the thread
// that frees a guarded block waits for ours.

void releaseBeyond(std::size_t count, Release release) {
  while (true) {
    Interval oldest;
    {
      const NoThrow noThrow;
      const LockedMirrors mirrors(std::try_to_lock);
      if (!mirrors || (kept().size() <= count && keptBytes <= mostBytes)) return;
      oldest = kept().front();
      kept().erase(kept().begin());
      keptBytes -= oldest.size();
      mirrors->forget(pagesAround(oldest));
    }
    release(pointerTo(oldest.first));
  }
}

} // namespace

bool keep(void *block, Release release) {
  if (pages::stateOf(addressOf(block)) != pages::NoAccess || InRuntime::inside()) return false;
  {
    const NoThrow noThrow;
    const LockedMirrors mirrors;
    const Interval extent = mirrors->recycle(addressOf(block));
    if (extent.empty()) return false;
    heap::remove(extent.first);
    padding::freed(extent.size());
    kept().push_back(extent);
    keptBytes += extent.size();
    if (kept().size() <= mostSpares && keptBytes <= mostBytes) return true;
  }
  releaseBeyond(mostSpares, release);
  return true;
}

void *take(std::size_t bytes, std::size_t alignment) {
  if (keptBytes == 0 || !temporaries::isKnown(bytes)) return nullptr;
  const LockedMirrors mirrors(std::try_to_lock);
  if (!mirrors) return nullptr;
  const auto found = std::find_if(kept().rbegin(), kept().rend(), [&](Interval spare) {
    return spare.size() == bytes && (alignment == 0 || spare.first % alignment == 0);
  });
  if (found == kept().rend()) return nullptr;
  void *block = pointerTo(found->first);
  kept().erase(std::next(found).base());
  keptBytes -= bytes;
  return block;
}

bool flush(Release release) {
  if (keptBytes == 0 || InRuntime::inside()) return false;
  releaseBeyond(0, release);
  return true;
}

} // namespace looplift::boundary::spares
