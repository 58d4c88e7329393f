// The one path by which kernels are launched.
#pragma once

#include "looplift/detail/common.hpp"

namespace looplift::detail {

struct LaunchShape {
  long blocks;
  int threads;
  int sharedBytes = 0;
};

template <class... Parameters>
void launch(Region &region, const char *name, void (*kernel)(Parameters...), LaunchShape shape,
            Exactly<Parameters>... arguments) {
  void *pointers[] = {&arguments...};
  region.launching(name);
  region.launched(cudaLaunchKernel(kernel, static_cast<unsigned>(shape.blocks), shape.threads,
                                   pointers, shape.sharedBytes,
                                   static_cast<cudaStream_t>(region.stream())));
}

} // namespace looplift::detail
