#include "memory/host/Pins.h"

#include "memory/host/AddressMap.h"
#include "memory/host/ThreadState.h"

#include <linux/membarrier.h>

namespace looplift::pins {
namespace {

struct Pin {
  Interval range;
  HostAccess access;
};

struct Lasting {
  PrivateMap<const void *, PrivateVector<Pin>> owned;
  /// Stacks and exclusions, which last as long as their memory.
  IntervalSet untilFreed;
};

Lasting &lasting() { return immortal<Lasting>(); }

/// The pages of `untilFreed`, for threads that lack the lock.
AddressMap<12, 32> excludedPages;
std::atomic<bool> anyExcluded = false;

} // namespace

bool start() {
  return kernelCall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0) == 0;
}

void add(const void *owner, Interval range, HostAccess access) {
  if (!range.empty()) lasting().owned[owner].push_back({range, access});
}

void remove(const void *owner) { lasting().owned.erase(owner); }

void exclude(Interval range) {
  anyExcluded = true;
  lasting().untilFreed.add(range);
  excludedPages.fill(range, 1);
}

void readmit(Interval range) {
  for (const Interval part : lasting().untilFreed.within(range))
    excludedPages.fill(pagesWithin(part), 0);
  lasting().untilFreed.remove(range);
}

bool mayBeExcluded(Interval range) { return anyExcluded && excludedPages.last(range, 1); }

IntervalSet obstacles(Interval pages, pages::State state) {
  // A thread pins with a plain store and then reads the map. This is the fence that it lacks.
  kernelCall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0);
  IntervalSet found;
  const auto note = [&](Interval range, bool writes) {
    if (writes || state == pages::NoAccess) found.add(pagesAround(range) & pages);
  };
  for (const ThreadState *thread = ThreadState::first(); thread; thread = thread->next)
    for (unsigned index = 0, count = thread->pinCount; index < count; ++index)
      note({thread->pins[index].first, thread->pins[index].end}, thread->pins[index].writes);
  for (const auto &[owner, pins] : lasting().owned)
    for (const Pin &pin : pins) note(pin.range, pin.access == HostAccess::Write);
  for (const Interval range : lasting().untilFreed.within(pages)) note(range, true);
  return found;
}

} // namespace looplift::pins
