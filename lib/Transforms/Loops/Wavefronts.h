// Orders that isl finds for nests with no parallel loop.
#pragma once

#include "Analysis/Accesses.h"
#include "IR/Region.h"

namespace looplift::transforms {

/// The same statement instances in the order that isl finds, with sequential loops outermost.
std::optional<ir::Block> inWavefronts(const ir::Stmt &loop, const analysis::Nest &context,
                                      ir::Region &region);

} // namespace looplift::transforms
