// The entry points of looplift/detail/cuda_submit.hpp.
#include "device/cuda/CudaLaunches.h"
#include "region/RegionState.h"
#include "trace/Report.h"

namespace looplift::detail {

void submit(Region &region, const char *name, const Launch &launch) {
  region.launching(name);
  if (launch.handle.status == cudaSuccess) launches::add(launch, region.state().workPerLaunch);
  region.launched(launch.handle.status);
}

void forgetKernels() {
  const LockedMirrors mirrors;
  const NoThrow noThrow;
  if (mirrors->deviceRunning()) launches::forget();
}

} // namespace looplift::detail
