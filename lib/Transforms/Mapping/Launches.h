// The ways in which the scheduler turns a loop into launches, each in a file of its own.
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
/// The same, or a choice that gives it teams where it has too few points to fill the card.
ir::AnyStmt withTeams(ir::Map map, const analysis::Nest &context, Parallelism &parallelism);
/// Authors let iterations race on flags. Threads of one team could then see different values.
bool mayRace(const ir::Kernel &kernel);

struct ScanLoop {
  ir::Block before;
  ir::Scan kernel;
  ir::Block repairs;
};
/// The loop as a scan, if only a running total ties its iterations together.
std::optional<ScanLoop> asScan(const ir::For &loop, const analysis::Nest &context,
                               Parallelism &parallelism);

/// The map in tiles, if it is a matrix product under some other operation.
std::optional<ir::Tiles> asTiles(const ir::Map &map, ir::Region &region);
/// The launches for a map over the rows of a compressed sparse matrix. Null for any other.
std::optional<ir::Block> forSparseRows(const ir::Map &kernel, const analysis::Nest &context,
                                       Parallelism &parallelism);
/// Two loops add to rows that the data pick. The inner one alone would give too few threads.
bool addsToPickedRows(const ir::For &loop);
/// The launch for a map that adds whole rows atomically, at places that the data decide.
std::optional<ir::Block> forScatteredRows(const ir::Map &kernel, ir::Region &region);

} // namespace looplift::transforms
