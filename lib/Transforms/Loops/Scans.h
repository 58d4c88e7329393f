// Loops whose iterations only a running total ties together.
#pragma once

#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

struct ScanLoop {
  ir::Block before;
  ir::Scan kernel;
  ir::Block repairs;
};
/// The loop as a scan, if only a running total ties its iterations together.
std::optional<ScanLoop> asScan(const ir::For &loop, const analysis::Nest &context,
                               Parallelism &parallelism);

} // namespace looplift::transforms
