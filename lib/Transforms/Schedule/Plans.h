// The rewrites behind the schedules. `schedule` tries them to decide, and later passes apply them.
#pragma once

#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

/// One kernel for a parallel loop and the parallel loops inside it, after any declarations.
ir::Block kernelFor(ParallelLoop parallel, const analysis::Nest &context, Parallelism &parallelism);
/// The loop's body is one parallel loop that can be another axis of its grid.
bool widensGrid(const ir::For &loop, const analysis::Nest &context, Parallelism &parallelism);
/// The launches for a loop under its schedule. Null if it cannot have that one.
std::optional<ir::Block> launchesOf(ir::For loop, const analysis::Nest &context,
                                    Parallelism &parallelism);
/// The parts of a loop under the Distributed schedule. Fewer than two if it has none.
ir::Block partsOf(const ir::For &loop, const analysis::Nest &context, Parallelism &parallelism);

/// Gives schedules to the loops that have none. False if all had one.
bool decide(ir::Block &block, const analysis::Nest &context, Parallelism &parallelism);
/// The loops that stand for one under the Distributed or LastIteration schedule.
std::optional<ir::Block> restructured(ir::For loop, const analysis::Nest &context,
                                      Parallelism &parallelism);

} // namespace looplift::transforms
