// Threads that were started before the wrappers came, as when a program loads a translated library.
#pragma once

namespace looplift::boundary {

/// Stops guarding if one blocks SIGSEGV, or waits in a call whose buffers no wrapper has seen.
void checkEarlierThreads();

} // namespace looplift::boundary
