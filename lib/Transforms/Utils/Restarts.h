// `m = m > x ? m : x` starts again at a NaN, and so ends as the greatest term after the last one.
// Threads find the maximum or else a NaN, and only a NaN calls for a repair that keeps the order.
// The order also decides between +0 and -0, so a term of -0 is marked, and repaired in the same
// way.
#pragma once

#include "Analysis/Updates.h"
#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

void replaceUpdates(
    ir::Block &block, const ir::Variable *variable,
    const std::function<ir::Block(const ir::Stmt &, const analysis::UpdateMatch &)> &replacement);

/// Makes a block's minimum or maximum of a real keep any NaN, so that their order is free.
/// Null, with no change, if it has other uses for the variable.
std::optional<ir::Combine> keepNans(ir::Block &block, const ir::Variable *variable);
/// Makes a block set a bool wherever it updates the variable by a NaN.
void flagNans(ir::Block &block, const ir::Variable *variable, ir::Variable *flag);

/// Makes a block's updates of a variable take `mark` in place of a term of -0.
void markNegativeZeros(ir::Block &block, const ir::Variable *variable, const ir::Expr &mark);
/// Makes a loop end with the zero that `replay` would give a minimum or maximum.
void repairZeroTies(ParallelLoop &parallel, ir::Variable *scalar, ir::For replay,
                    ir::Region &region);
/// A loop that only sets a bool, if a term for the array is -0. Null if it cannot run ahead.
std::optional<ir::For> searchForNegativeZero(const ir::For &loop, ir::Variable *array,
                                             ir::Variable *found, const analysis::Nest &context,
                                             analysis::Solver &solver);
ir::Expr isNegativeZero(const ir::Expr &value);

/// The part of a loop that updates a variable, to be run again after the whole. Null if the loop
/// may overwrite what that part has read.
std::optional<ir::For> replayOf(const ir::For &loop, ir::Variable *variable,
                                const analysis::Nest &context, Parallelism &parallelism);

/// The loop in parts, where those that have no replay come ahead of the stores. Null if none can.
std::optional<ir::Block> withRestartsAhead(const ir::For &loop, const analysis::Nest &context,
                                           analysis::Solver &solver);

ir::If ifNan(ir::Variable *scalar, ir::Block body);

/// One of the `repairs` of a parallel loop, with kernels for all but one of its iterations.
ir::If launchedRepair(const ir::If &repair, const analysis::Nest &context, Parallelism &parallelism,
                      const std::function<ir::Block(ParallelLoop)> &launch);

} // namespace looplift::transforms
