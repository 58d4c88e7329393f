// Private variables in which a loop's iterations hand values to later ones of the same thread.
#pragma once

#include "IR/Effects.h"

namespace looplift::frontend {

using VariableTest = std::function<bool(const ir::Variable &)>;

/// One of `privates` that an iteration seems to read without having set it, or null. That is right
/// only where the iteration knows that it is not its thread's first: from a counter, or from a
/// scalar that the loop carries. So only tests and subscripts that come from those count.
const ir::Variable *carriedPrivate(const ir::Block &body, const ir::Variables &privates,
                                   const VariableTest &isCounter);

} // namespace looplift::frontend
