#pragma once

#include "IR/Region.h"

namespace looplift::transforms {

/// Moves the declarations of small private arrays into the loops whose iterations each set what
/// they read of them.
void sinkPrivateArrays(ir::Block &block);

} // namespace looplift::transforms
