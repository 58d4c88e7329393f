// Wrappers that wait for the device before the program reads a clock, so that its timers are
// honest.
#pragma once

#include "boundary/patching/Patch.h"

namespace looplift::boundary {

/// They are for the program's own objects. Libraries read clocks as they poll.
Hooks clockHooks();

} // namespace looplift::boundary
