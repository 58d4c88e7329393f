// Orders that isl finds for nests with no parallel loop.
#pragma once

#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

/// The same statement instances in the order that isl finds, with sequential loops outermost.
std::optional<ir::Block> inWavefronts(const ir::For &loop, const analysis::Nest &context,
                                      PassState &state);

} // namespace looplift::transforms
