// The body of a map over sparse rows, brought into the form that sparse_rows.hpp runs.
#pragma once

#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

/// Null unless the loop at `at` may be cut in parts that run apart.
/// `teams` is what asTeams makes of the kernel. The caller adds the count and the length.
std::optional<ir::SparseRows> withSharedEntries(const ir::Map &kernel, std::size_t at,
                                                const std::optional<ir::Teams> &teams,
                                                const analysis::Nest &context,
                                                Parallelism &parallelism);

} // namespace looplift::transforms
