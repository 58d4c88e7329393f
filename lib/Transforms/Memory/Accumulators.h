// Elements that live in scalars for the length of a loop.
#pragma once

#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

/// The loop with the elements that all its iterations update held in scalars. Null if it has none.
std::optional<ir::Block> withAccumulators(const ir::For &loop, const analysis::Nest &context,
                                          PassState &state);
/// The loop with the elements that one iteration leaves to the next held in scalars.
std::optional<ir::Block> withCarries(const ir::For &loop, ir::Region &region);

} // namespace looplift::transforms
