// Shows whether a file has code for the card, before a launch depends on it.
#pragma once

namespace looplift::detail {

[[maybe_unused]] static __global__ void probeKernel() {}

/// Each file has its own. Returns CUDA's status, and leaves no error for the program to find.
[[maybe_unused]] static int loadKernels() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probeKernel);
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status;
}

} // namespace looplift::detail
