// The entry points of looplift/detail/cuda_submit.hpp.
#include "device/cuda/CudaLaunches.h"
#include "region/RegionState.h"
#include "trace/Report.h"

namespace looplift::detail {

void submit(Region &region, const char *name, const Launch &launch) {
  region.launching(name);
  const Cost &cost = region.state().cost;
  if (launch.handle.status == cudaSuccess)
    launches::add(launch, cost.work / std::max(cost.launches, 1.0));
  region.launched(launch.handle.status);
}

void forgetKernels() {
  const LockedMirrors mirrors;
  const NoThrow noThrow;
  if (mirrors->deviceRunning()) launches::forget();
}

} // namespace looplift::detail
