// nvcc builds this for the same cards as the kernels of the library.
#include "Device.h"
#include "looplift/detail/cuda_probe.cuh"

int looplift::device::loadLibraryKernels() { return detail::loadKernels(); }
