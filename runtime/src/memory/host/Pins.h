// Memory that the kernel, another process or another device may reach, none of which fault.
// Guards on it are not tightened while it is pinned.
#pragma once

#include "memory/host/Pages.h"
#include "support/IntervalSet.h"

namespace looplift::pins {

/// False if this system cannot order other threads' pins with guards.
bool start();
/// False means that `readmit` would do nothing.
bool mayBeExcluded(Interval range);

// For these the runtime's lock is held.

/// The pin outlasts a call. Any address of the caller's names its owner.
void add(const void *owner, Interval range, HostAccess access);
void remove(const void *owner);
/// Pins memory until it is freed or readmitted: a stack, or pages that the program has protected.
void exclude(Interval range);
void readmit(Interval range);
/// The pinned pages of a range that must not take this state. The page map shows it already, so a
/// thread that pins one of the others from now on will see that, and wait for the lock.
IntervalSet obstacles(Interval pages, pages::State state);

} // namespace looplift::pins
