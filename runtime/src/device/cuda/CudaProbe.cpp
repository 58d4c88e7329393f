// nvcc builds this for the same cards as the kernels of the library.
#include "device/Device.h"
#include "looplift/detail/cuda/probe.cuh"

int looplift::device::loadLibraryKernels() { return detail::loadKernels(); }
