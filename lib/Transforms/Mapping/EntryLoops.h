// The body of a map over sparse rows, brought into the form that sparse_rows.hpp runs.
#pragma once

#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

/// A kernel of one of the Sparse forms, if the loop at `at` may be cut in parts that run apart.
/// `teams` is what formTeams makes of the kernel. The caller adds the count of entries.
std::optional<ir::Stmt> withSharedEntries(const ir::Stmt &kernel, std::size_t at,
                                          const ir::Stmt &teams, const analysis::Nest &context,
                                          Parallelism &parallelism);

} // namespace looplift::transforms
