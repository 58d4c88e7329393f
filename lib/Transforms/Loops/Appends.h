// Arrays that a loop fills through a running count, as in `if (keep) out[n++] = x`.
#pragma once

#include "IR/Effects.h"

namespace looplift::transforms {

/// The block never reads the array or lowers the count, and writes only elements that the count
/// passes meanwhile. So no two runs of it write the same one.
bool onlyAppends(const ir::Block &block, const ir::Variable *array, ir::Variable *count);

} // namespace looplift::transforms
