// What the program has set through looplift/runtime.h.
#pragma once

namespace looplift {

/// The program's stream that this thread's regions keep in order with, or null.
extern thread_local void *userStream;

/// A quick test without the lock. False means that no device memory has been adopted.
bool hasAdoptedMemory();

} // namespace looplift
