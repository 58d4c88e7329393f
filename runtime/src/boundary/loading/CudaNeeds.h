// What CUDA takes from the process, and the program knows nothing of: descriptors, which a daemon
// would close, and thread-local storage, which comes out of each thread's stack.
#pragma once

#include "boundary/patching/Patch.h"

namespace looplift::boundary {

/// They are wanted whether or not pages are guarded.
Hooks cudaNeedsHooks();

} // namespace looplift::boundary
