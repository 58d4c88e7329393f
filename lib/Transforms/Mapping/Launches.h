// The ways in which the scheduler turns a loop into launches, each in a file of its own.
#pragma once

#include "Transforms/Utils/Parallel.h"

namespace looplift::transforms {

/// One kernel for a parallel loop and the parallel loops inside it, after any declarations.
ir::Block kernelFor(ParallelLoop parallel, const analysis::Nest &context, Parallelism &parallelism);
/// The loop's body is one parallel loop that can be another axis of its grid.
bool widensGrid(const ir::Stmt &loop, const analysis::Nest &context, Parallelism &parallelism);

/// Lets a team of threads share the inner loops of each point of a map, if that pays.
void formTeams(ir::Stmt &kernel, const analysis::Nest &context, Parallelism &parallelism);
/// The same, or a choice that gives it teams where it has too few points to fill the card.
ir::Stmt withTeams(ir::Stmt map, const analysis::Nest &context, Parallelism &parallelism);
/// Authors let iterations race on flags. Threads of one team could then see different values.
bool mayRace(const ir::Stmt &kernel);

/// The loop as a scan kernel, if only a running total ties its iterations together.
std::optional<ParallelLoop> asScan(const ir::Stmt &loop, const analysis::Nest &context,
                                   Parallelism &parallelism);

/// Makes a map a kernel of tiles, if it is a matrix product under some other operation.
bool formTiles(ir::Stmt &kernel, ir::Region &region);
/// The launches for a map over the rows of a compressed sparse matrix. Null for any other.
std::optional<ir::Block> forSparseRows(const ir::Stmt &kernel, const analysis::Nest &context,
                                       Parallelism &parallelism);
/// Two loops add to rows that the data pick. The inner one alone would give too few threads.
bool addsToPickedRows(const ir::Stmt &loop);
/// The launch for a map that adds whole rows atomically, at places that the data decide.
std::optional<ir::Block> forScatteredRows(const ir::Stmt &kernel, ir::Region &region);

} // namespace looplift::transforms
