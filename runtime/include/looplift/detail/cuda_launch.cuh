// The one path by which kernels are launched.
#pragma once

#include "looplift/detail/common.hpp"

namespace looplift::detail {

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  unsigned sharedBytes = 0;
};

inline LaunchShape inOneRow(long blocks, int threads, int sharedBytes = 0) {
  return {static_cast<unsigned>(blocks), static_cast<unsigned>(threads),
          static_cast<unsigned>(sharedBytes)};
}

/// Every kernel starts with this. From sm_90 on, a kernel may then be set up while the one before
/// it finishes. Bodies must have no restrict pointers, whose loads could move ahead of it.
__device__ inline void awaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// On failure all are zero. The launch then fails too, and is reported.
template <auto Kernel> const cudaFuncAttributes &attributesOf() {
  static const cudaFuncAttributes attributes = [] {
    cudaFuncAttributes found{};
    return cudaFuncGetAttributes(&found, Kernel) == cudaSuccess ? found : cudaFuncAttributes{};
  }();
  return attributes;
}

template <auto Kernel, class... Arguments>
void launch(Region &region, const char *name, LaunchShape shape, const Arguments &...arguments) {
  region.launching(name);
  const auto stream = static_cast<cudaStream_t>(region.stream());
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const unsigned attributes = attributesOf<Kernel>().ptxVersion >= 90 ? 1 : 0;
  const cudaLaunchConfig_t configuration{shape.blocks, shape.threads, shape.sharedBytes,
                                         stream,       &early,        attributes};
  region.launched(cudaLaunchKernelEx(&configuration, Kernel, arguments...));
}

} // namespace looplift::detail
