// The least and greatest values of an expression over a nest of loops.
#pragma once

#include "Analysis/Accesses.h"

namespace looplift::analysis {

/// Says which expressions have one value throughout, and may stand in a bound.
using IsParameter = std::function<bool(const ir::Expr &)>;

/// Bounds that need not be reached. Null if there is none in terms of parameters.
ir::Expr lowerBound(const ir::Expr &value, const Nest &nest,
                    const IsParameter &isParameter = ir::isFixed);
ir::Expr upperBound(const ir::Expr &value, const Nest &nest,
                    const IsParameter &isParameter = ir::isFixed);

} // namespace looplift::analysis
