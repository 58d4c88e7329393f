// Wrappers that pin a call's memory before it goes to the kernel. A system call that meets a guard
// does not fault: it fails, or is cut short with no error.
#pragma once

#include "boundary/patching/Patch.h"

namespace looplift::boundary {

/// The C library's own `syscall` is in `unwrappedSyscall` once these are resolved.
Hooks systemCallHooks();
/// All of stdio reaches the kernel through two functions, which it finds in tables of its own.
Hooks stdioHooks();

} // namespace looplift::boundary
