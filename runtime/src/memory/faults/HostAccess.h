// Readies memory for the host. Any thread may call these, also in a signal handler, and they cost
// little unless a guard is in the way.
#pragma once

#include "memory/host/ThreadState.h"

namespace looplift::host {

/// Opens pages ahead of an access that would fault. Another thread may guard them again.
void prepare(Interval range, HostAccess access);
/// The same for bytes that are all about to be replaced.
void prepareToOverwrite(Interval range);
/// Brings memory home and forgets its mirrors, before it is moved or its protection is changed.
void evict(Interval range);
/// Forgets the mirrors of memory that is about to be freed.
void forget(Interval range);
/// Keeps guards off memory until it is freed.
void exclude(Interval range);

/// Keeps memory accessible for as long as it lives, for a call that cannot fault.
class Pinned {
public:
  Pinned()
      : thread_(ThreadState::own()), before_(thread_.pinCount.load(std::memory_order_relaxed)) {
    // A longjmp has left the call that last stood here.
    while (before_ > 0 && thread_.pins[before_ - 1].owner == this) --before_;
    thread_.pinCount.store(before_, std::memory_order_relaxed);
  }
  Pinned(const Pinned &) = delete;
  Pinned &operator=(const Pinned &) = delete;
  ~Pinned() { thread_.pinCount.store(before_, std::memory_order_relaxed); }

  void add(Interval range, HostAccess access) {
    constexpr auto relaxed = std::memory_order_relaxed;
    const unsigned count = thread_.pinCount.load(relaxed);
    const bool isFull = count == thread_.pins.size();
    ThreadState::Pin &pin = thread_.pins[isFull ? count - 1 : count];
    // The place is taken first, so that a signal handler's call takes another.
    thread_.pinCount.store(isFull ? count : count + 1, relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const Interval all = isFull ? range | Interval{pin.first, pin.end} : range;
    pin.first.store(all.first, relaxed);
    pin.end.store(all.end, relaxed);
    pin.writes.store(isFull || access == HostAccess::Write, relaxed);
    if (!isFull) pin.owner = this;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    prepare(range, access);
  }

private:
  ThreadState &thread_;
  unsigned before_;
};

} // namespace looplift::host
