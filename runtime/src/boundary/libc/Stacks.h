// Wrappers of the calls that start threads, make stacks, or leave frames without returning.
#pragma once

#include "boundary/patching/Patch.h"

namespace looplift::boundary {

Hooks stackHooks();
/// The unwinder is not part of the C library.
Hooks exceptionHooks();

} // namespace looplift::boundary
