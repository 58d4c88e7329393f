// Lets tests make the emulated device fail.
#pragma once

#include <cstddef>

namespace looplift::device {

/// Counts allocations, copies and launches down. The one that finds it at zero fails.
extern long operationsBeforeFault;
/// All of its memory.
extern std::size_t capacity;

/// Frees all of its memory, as cudaDeviceReset does.
void reset();

} // namespace looplift::device
