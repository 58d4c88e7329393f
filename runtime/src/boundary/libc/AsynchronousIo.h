// Wrappers of POSIX aio. Its threads block every signal, and call the kernel past the wrappers.
#pragma once

#include "boundary/patching/Patch.h"

namespace looplift::boundary {

Hooks asynchronousIoHooks();

} // namespace looplift::boundary
