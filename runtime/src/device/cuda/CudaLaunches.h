// Issues kernels. A long run of small ones goes in batches, and a batch that repeats as a graph.
#pragma once

#include "looplift/detail/cuda/submit.hpp"

namespace looplift::launches {

/// `work` counts the kernel's operations.
void add(const detail::Launch &launch, double work);
/// Issues all that are held back. Anything else that enters the stream calls this first.
void flush();
/// Also drops the graphs, whose kernels may be about to be unloaded.
void forget();
/// Starts afresh with no call to CUDA, since a reset has destroyed the graphs.
void abandon();

} // namespace looplift::launches
