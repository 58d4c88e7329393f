// The passes. Pipeline.cpp gives their order.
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
  /// The first thing found that kept a loop sequential.
  std::optional<ir::Refusal> obstacle = {};
  /// `schedule` has last found no new loop.
  bool isSettled = false;
};

/// Lets the threads of each team take turns from one barrier to the next.
void splitAtBarriers(ir::Region &region);
/// Turns jumps to the end of a scope into branches.
void structure(ir::Region &region);
/// Gives a reduction's variable a copy of its own, where the loop could tell.
void copyReductions(ir::Region &region);
/// Has the launcher read the sizes that the region takes from fixed elements of its arrays.
void loadBounds(ir::Region &region);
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
/// Runs at once the iterations of each host thread, if they need not keep their order.
void spreadThreads(ir::Region &region);
/// Refuses loops whose annotation is provably false, and makes array reductions atomic.
void checkTrust(PassState &state);
/// Gives each iteration its own part of an array that all of them use as workspace.
void expandWorkspaces(PassState &state);
/// Declares private arrays inside the loops whose iterations each set what they read of them.
void sinkPrivateArrays(PassState &state);
/// Turns the private arrays of a parallel loop into scratch, if inner loops can then run at once.
void expandPrivateArrays(PassState &state);
/// Splits loops at the one iteration on which the others depend.
void splitAtPivots(PassState &state);
/// Decides what is to become of each loop that the host reaches, and changes nothing else.
void schedule(PassState &state);
/// Refuses a general region unless one kernel holds all its calls and stores, since just that can
/// be undone.
void confineToKernel(ir::Region &region);
/// Applies the Library schedule.
void callLibraries(PassState &state);
/// Applies the Distributed and LastIteration schedules.
void distribute(PassState &state);
/// Reorders nests of sequential loops, if fewer then stay sequential.
void formWavefronts(PassState &state);
/// Applies the schedules that make kernels. Refuses a region with no launch.
void formKernels(PassState &state);
/// Joins library calls that one routine can do, and the maps that only clear or scale their
/// outputs.
void fuseCalls(PassState &state);
/// Holds in registers the elements that all iterations of a map's inner loop update.
void promoteAccumulators(PassState &state);
/// Puts last the axis along which a map's accesses are most nearly contiguous.
void orderAxes(PassState &state);
/// Joins neighbouring maps over one grid, where dependences allow.
void fuseKernels(PassState &state);
/// Turns atomic stores that fold a term into their element into Updates.
void formUpdates(ir::Region &region);
/// Gives maps over the rows of a compressed sparse matrix their skeleton.
void formSparseRows(PassState &state);
/// The same for maps that add whole rows atomically, at places that the data decide.
void formScatteredRows(PassState &state);

/// Lets a team of threads share the inner loops of each point of a map, if that pays.
void formTeams(PassState &state);
/// Holds in registers the elements that one iteration of a map's inner loop leaves to the next.
void promoteCarries(PassState &state);
/// Makes threads that walk a recurrence load several steps at once.
void readAhead(PassState &state);
/// Holds in registers the elements of each step of a map's inner loop, so that it loads them at
/// once.
void holdSteps(ir::Region &region);
/// Moves the statements between kernels to the device, where their data is.
void placeScalars(ir::Region &region);
/// Works out the launcher's checks and estimates, and drops inputs that it has no use for.
void prepareLaunch(ir::Region &region);
/// Notes the arrays to which a map only adds, as to those of a histogram.
void findHistograms(ir::Region &region);
/// Gathers the reads that start a map, so that a thread can issue those of several points at once.
void loadEarly(ir::Region &region);
/// Holds in registers what a point of a map sets, so that its later loads need not wait for that.
void storeLast(ir::Region &region);
/// Keeps in registers what one pass of a team over a row has in common with a later one.
void keepRows(ir::Region &region);
/// Adds a note for each launch.
void explain(ir::Region &region);

} // namespace looplift::transforms
