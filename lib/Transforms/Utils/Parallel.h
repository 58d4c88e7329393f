// Whether the iterations of one loop may run at once, and what that takes.
#pragma once

#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

/// What a schedule may rely on.
enum class Basis {
  /// The author's annotations alone, whatever the arrays overlap.
  Trust,
  /// Dependence analysis too.
  Analysis,
};

struct ParallelLoop {
  /// Declarations that the loop needs.
  ir::Block before;
  /// Its `reductions` name every scalar from outside that it writes.
  ir::For loop;
  /// Unlikely Ifs that must follow it, and that one thread can run. See Restarts.h.
  ir::Block repairs;
  /// A reduction rests on its clause alone, so the body may look at partial results.
  bool readsPartials = false;

  /// As a team runs it. Each thread repairs its own copies, so the team need not meet for that.
  ir::Block shared() const;
};

class Parallelism {
public:
  Parallelism(PassState &state, Basis basis)
      : state(state), region(state.region), solver(state.solver), basis(basis) {}

  /// `outer` holds the reductions of the parallel loops around it, which it may add to.
  std::optional<ParallelLoop> of(const ir::For &loop, const analysis::Nest &context,
                                 const ir::Reductions &outer = {});
  /// No iteration touches an element that another writes, unless atomically.
  bool arraysAllow(const ir::For &loop, const analysis::Nest &context);
  /// The same loop with a parallel one from inside it brought to the top, or the loop as it is.
  /// The order of iterations decides none of its scalars.
  std::optional<ParallelLoop> byInterchange(const ir::For &loop, const analysis::Nest &context,
                                            const ir::Reductions &outer = {});

  PassState &state;
  ir::Region &region;
  analysis::Solver &solver;
  const Basis basis;
  /// The first thing found that kept a loop sequential.
  std::optional<ir::Refusal> obstacle;

private:
  bool addRepairs(ParallelLoop &parallel, ir::Variable *scalar, bool isStated,
                  const analysis::Nest &context);
  bool keepSequential(std::string reason, const Location &cause);
};

/// Edits the region's body, and then the one that rests on trust.
void editBodies(PassState &state, const std::function<void(ir::Block &, Parallelism &)> &editor);

template <class Node>
using Replacer =
    std::function<std::optional<ir::Block>(const Node &, const analysis::Nest &, Parallelism &)>;
/// Replaces loops outside launches, outer ones first. What replaces one is not looked into.
void replaceOuterLoops(ir::Block &block, const analysis::Nest &context, Parallelism &parallelism,
                       const Replacer<ir::For> &replacer);
/// The same for the maps of both bodies, with their own axes in the nest. Those that read partial
/// results are left out.
void replaceMaps(PassState &state, const Replacer<ir::Map> &replacer);

/// Combining the variable's updates in any order would round otherwise than the user allows.
bool mustKeepOrder(const ir::Region &region, const ir::Variable *variable,
                   std::optional<ir::Combine> combine);

/// `x || false` turns 3 into 1, even if no iteration would have. So a logical reduction needs a
/// variable that holds only 0 or 1, which the launcher checks for an input.
bool survivesIdentity(ir::Region &region, ir::Variable *variable, ir::Combine combine);

/// Makes a block's updates of an array atomic. False, with no change, if it has other uses for it.
/// The caller answers for the NaNs of those that restart.
bool makeAtomic(ir::Block &block, const ir::Variable *array);

} // namespace looplift::transforms
