// The threads of an emulated team. They run in turn on the thread that holds the runtime's lock.
#pragma once

#include "looplift/detail/emulated/team.hpp"

namespace looplift::fibres {

/// Goes on with the next that has not finished. The first is the caller of `run`.
void yield();
/// Calls `work(data, lane)` on each, and returns once all have.
void run(void (*work)(void *, int), void *data);
/// Those that have yet to finish. Zero outside `run`.
int active();

} // namespace looplift::fibres
