// Wrappers of the calls that map, unmap, move, protect or empty pages.
#pragma once

#include "boundary/patching/Patch.h"

#include <array>

namespace looplift::boundary {

using Arguments = std::array<long, 6>;

/// Their symbols must keep the real addresses, at which MPI libraries put wrappers of their own.
Hooks memoryMapHooks();
/// Makes the system call of that number, through `function` if it is not null.
long changeMappings(long number, const Arguments &arguments,
                    long (*function)(long, long, long, long, long, long),
                    const void *caller = nullptr);

} // namespace looplift::boundary
