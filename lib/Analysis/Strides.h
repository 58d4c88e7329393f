// How far an access moves in memory from one iteration to the next.
#pragma once

#include "Analysis/Accesses.h"

namespace looplift::analysis {

/// In elements. Null unless the address is linear in the counter.
ir::Expr strideOf(const ir::Expr &element, ir::Variable *counter);

/// How badly a block's accesses scatter if neighbouring threads take neighbouring values of a
/// counter. Zero means that each is contiguous or the same for all.
double scatterOf(const ir::Block &block, ir::Variable *counter);

/// A loop that is known to be too short for threads to share.
bool isShort(const ir::Stmt &statement);
/// The same, in all iterations of the loops around it.
bool isShort(const ir::For &loop, const Nest &around);
/// The deepest nest of loops that may be long, leaving out those in launches.
int loopDepth(const ir::Block &block);

} // namespace looplift::analysis
