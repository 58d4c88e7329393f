// The passes, each in a file of its name. Pipeline.cpp gives their order.
#pragma once

#include "Analysis/Affine.h"
#include "IR/Region.h"

namespace looplift::transforms {

/// What the passes over one region share.
struct PassState {
  ir::Region &region;
  analysis::Solver solver;
  /// Spells an expression for a remark.
  std::function<std::string(const ir::Expr &)> describe;
  /// Why products are no library calls, so far.
  Remarks nearMisses = {};
};

/// Turns jumps to the end of a scope into branches.
void structure(ir::Region &region);
/// Gives a reduction's variable a copy of its own, where the loop could tell.
void copyReductions(ir::Region &region);
/// Replaces locals by their values where that reveals subscripts, bounds and updates.
void propagate(ir::Region &region);
/// Gives each loop its own copy of the scalars that it sets before use, and drops dead stores.
void localise(ir::Region &region);
/// Replaces integers that step with a loop by functions of its counter.
void solveInductions(ir::Region &region);
/// Tests, ahead of everything else, whether the region would print, throw or end the program.
void checkGuardsFirst(ir::Region &region);
/// Turns a loop that stops at its first match into a minimum over all matches.
void widenSearches(ir::Region &region);
/// Rewrites subscripts and bounds that may wrap, and keeps the region on the host if they would.
void assumeSizes(ir::Region &region);
/// Splits flat subscripts such as `i * n + j` into one subscript for each stride.
void delinearise(ir::Region &region);
/// Finds the boxes of memory that the region reads and writes.
void findFootprints(ir::Region &region);
/// Refuses loops whose annotation is provably false, and makes array reductions atomic.
void checkTrust(PassState &state);
/// Gives each iteration its own part of an array that all of them use as workspace.
void expandWorkspaces(PassState &state);
/// Splits loops at the one iteration on which the others depend.
void splitAtPivots(PassState &state);
/// Turns loops into kernels and library calls.
void schedule(PassState &state);
/// Joins neighbouring maps over one grid.
void fuseKernels(PassState &state);
/// Makes threads that walk a recurrence load several steps at once.
void readAhead(PassState &state);
/// Moves the statements between kernels to the device, where their data is.
void placeScalars(ir::Region &region);
/// Works out the launcher's checks and estimates, and drops inputs that it has no use for.
void prepareLaunch(ir::Region &region);
/// Notes the arrays to which a map only adds, as to those of a histogram.
void findBins(ir::Region &region);
/// Gathers the reads that start a map, so that a thread can issue those of several points at once.
void loadEarly(ir::Region &region);
/// Keeps in registers what one pass of a team over a row has in common with a later one.
void keepRows(ir::Region &region);
/// Adds a note for each launch.
void explain(ir::Region &region);

} // namespace looplift::transforms
