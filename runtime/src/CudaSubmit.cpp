// The entry points of looplift/detail/cuda_submit.hpp.
#include "CudaLaunches.h"
#include "RegionState.h"
#include "Report.h"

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
