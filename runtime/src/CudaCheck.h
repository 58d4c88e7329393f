// The one path by which CUDA calls are checked.
#pragma once

#include "Report.h"

#include <cuda_runtime_api.h>

namespace looplift {

inline void checkCuda(cudaError_t error, const char *what) {
  if (error != cudaSuccess)
    fail("%s failed: %s (%s)", what, cudaGetErrorString(error), cudaGetErrorName(error));
}

} // namespace looplift

#define LOOPLIFT_CUDA(call) ::looplift::checkCuda(call, #call)
