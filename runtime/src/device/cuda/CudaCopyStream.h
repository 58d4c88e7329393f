// A second stream, on which copies run beside the kernels that do not touch their bytes.
#pragma once

#include "device/Device.h"

#include <cuda_runtime_api.h>

namespace looplift::copystream {

/// Takes the stream and its events from the current context.
cudaError_t open();
cudaStream_t get();

/// All work that has been issued is over.
void noteIdle();
/// The program orders work of its own with the kernels' stream, so copies must keep to that order.
void keepOneOrder();

/// A copy that waits for no more than this step can run beside later ones.
bool canOvertake(device::Step after);
/// Later copies wait for that step. The caller has flushed the launches.
void follow(device::Step after);
/// Later kernels wait for the copies so far.
void precedeKernels();

} // namespace looplift::copystream
