#pragma once

#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

/// Orders the axes of a scratch array so that most accesses of neighbouring threads are contiguous.
/// Returns, for each axis as it was, whether a long parallel loop stores along it.
std::vector<bool> layOut(ir::Block &block, ir::Variable *array,
                         const std::vector<ir::Expr> &lengths, const analysis::Nest &context,
                         Parallelism &parallelism);

} // namespace looplift::transforms
