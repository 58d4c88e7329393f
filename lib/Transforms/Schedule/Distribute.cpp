#include "Analysis/Dependences.h"
#include "Transforms/Schedule/Plans.h"
#include "Transforms/Utils/Restarts.h"
#include "Transforms/Utils/Rewrites.h"

#include <utility>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

Block partsOf(const For &loop, const Nest &context, Parallelism &parallelism) {
  const bool isParallel = parallelism.of(loop, context).has_value();
  if (auto parts = isParallel ? std::nullopt : withRestartsAhead(loop, context, parallelism.solver);
      parts && parallelism.of(parts->back().to<For>(), context))
    return std::move(*parts);
  Block parts;
  bool lastIsApart = true;
  for (Block &group : distributable(loop, context, parallelism.solver)) {
    For part = withBody(loop, std::move(group));
    // Of a parallel loop, only inner loops that can widen the grid get kernels of their own.
    const bool isApart = !isParallel || widensGrid(part, context, parallelism);
    if (isApart || lastIsApart)
      parts.push_back(std::move(part));
    else
      append(parts.back().to<For>().body, std::move(part.body));
    lastIsApart = isApart;
  }
  return parts.size() == 1 && !isParallel ? distributeFully(loop, context, parallelism.solver)
                                          : parts;
}

std::optional<Block> restructured(For loop, const Nest &context, Parallelism &parallelism) {
  const Schedule schedule = std::exchange(loop.schedule, Schedule::Undecided);
  if (schedule == Schedule::Distributed) return partsOf(loop, context, parallelism);
  if (schedule != Schedule::LastIteration) return std::nullopt;
  return onlyIf(runs(loop), iterationAt(loop, loop.end - integer(1), parallelism.region));
}

void distribute(PassState &state) {
  editBodies(state, [](Block &body, Parallelism &parallelism) {
    replaceOuterLoops(body, {}, parallelism, restructured);
  });
}

} // namespace looplift::transforms
