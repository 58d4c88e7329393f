// Elements that live in scalars for the length of a loop.
#pragma once

#include "Analysis/Accesses.h"
#include "IR/Region.h"

namespace looplift::transforms {

/// The loop with the elements that all its iterations update held in scalars. Null if it has none.
std::optional<ir::Block> withAccumulators(const ir::Stmt &loop, const analysis::Nest &context,
                                          ir::Region &region);
/// The loop with the elements that one iteration leaves to the next held in scalars.
std::optional<ir::Block> withCarries(const ir::Stmt &loop, ir::Region &region);

} // namespace looplift::transforms
