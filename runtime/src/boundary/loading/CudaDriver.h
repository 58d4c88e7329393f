// The program's own CUDA calls. Every copy of CUDA's runtime finds the driver's functions through
// cuGetProcAddress, so that is where they are wrapped.
#pragma once

#include <atomic>

namespace looplift::boundary {

inline std::atomic<void (*)()> beforeProgramCallsCuda = nullptr;

/// Loads the driver ahead of the caller, and wraps it. The runtime's lock need not be held.
void wrapCudaDriver(void *(*open)(const char *, int));
/// The program may have CUDA code of its own whose calls no wrapper sees.
bool programMayCallCudaUnseen();
/// A copy has gone through the wrappers, or no driver is loaded.
bool cudaIsCovered();

} // namespace looplift::boundary
