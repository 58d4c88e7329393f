// Issues kernels and library calls. A long run of them goes in batches, and a batch that repeats as
// a graph.
#pragma once

#include "device/cuda/CudaBatch.h"

namespace looplift::launches {

/// `work` counts the operations.
void add(const detail::Launch &launch, double work, Touches touches = std::nullopt);
void add(std::unique_ptr<LibraryCall> call, double work);
/// Whatever is added now will be held back.
bool isHolding();
/// Issues all that are held back. Anything else that enters the stream calls this first.
void flush();
/// Also drops the graphs, whose kernels may be about to be unloaded.
void forget();
/// Starts afresh with no call to CUDA, since a reset has destroyed the graphs.
void abandon();

} // namespace looplift::launches
