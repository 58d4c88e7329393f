// What the program has set through looplift/runtime.h.
#pragma once

#include <atomic>

namespace looplift {

/// The program's stream that this thread's regions keep in order with, or null.
inline thread_local void *userStream = nullptr;

inline std::atomic<long> adoptedBlocks = 0;

/// A quick test without the lock. False means that no device memory has been adopted.
inline bool hasAdoptedMemory() { return adoptedBlocks.load(std::memory_order_relaxed) != 0; }

} // namespace looplift
