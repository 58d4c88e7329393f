// Teams of threads for the points of a map.
#pragma once

#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

/// One kernel for a parallel loop and the parallel loops inside it, after any declarations.
ir::Block kernelFor(ParallelLoop parallel, const analysis::Nest &context, Parallelism &parallelism);
/// The loop's body is one parallel loop that can be another axis of its grid.
bool widensGrid(const ir::For &loop, const analysis::Nest &context, Parallelism &parallelism);

/// Teams of threads that share the inner loops of each point of a map, if that always pays.
std::optional<ir::Teams> asTeams(const ir::Map &map, const analysis::Nest &context,
                                 Parallelism &parallelism);
/// Authors let iterations race on flags. Threads of one team could then see different values.
bool mayRace(const ir::Kernel &kernel);

} // namespace looplift::transforms
