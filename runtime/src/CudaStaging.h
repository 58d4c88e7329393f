// Large copies of pageable memory, split among threads that each feed pinned buffers.
// One thread's memcpy is slower than the bus, and that is all that cudaMemcpy uses.
#pragma once

#include <cstddef>

namespace looplift::staging {

/// Smaller copies do not pay for the threads.
constexpr std::size_t smallestCopy = 2 << 20;

/// The device must be idle. The data has arrived when these return.
void upload(char *device, const char *host, std::size_t bytes);
void download(char *host, const char *device, std::size_t bytes);

} // namespace looplift::staging
