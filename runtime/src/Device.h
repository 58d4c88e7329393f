// The device behind the runtime. A program links one implementation: CUDA or emulated.
// Callers hold the runtime's lock. Work runs in the order in which it is issued.
#pragma once

#include <cstddef>

namespace looplift::device {

/// Starts the device. Returns null, or why it cannot be used.
const char *start();

/// Null if there is no room.
void *allocate(std::size_t bytes);
void release(void *memory);
/// Called on pooled memory before it is used again.
void recycle(void *memory, std::size_t bytes);

/// Both copies have finished with the host's memory when they return.
void upload(void *device, const void *host, std::size_t bytes);
void download(void *host, const void *device, std::size_t bytes);

void wait();
/// Ends the program unless the status of a launch is zero.
void checkLaunch(int status);
void *stream();
int multiprocessors();

/// Names a stretch of this thread's time for an outside profiler.
void beginRange(const char *name);
void endRange();

} // namespace looplift::device
