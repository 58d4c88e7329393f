#include "Analysis/Updates.h"
#include "IR/Fields.h"
#include "Transforms/Loops/Scans.h"
#include "Transforms/Memory/Accumulators.h"
#include "Transforms/Schedule/Plans.h"
#include "Transforms/Utils/Restarts.h"
#include "Transforms/Utils/Rewrites.h"

#include <utility>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

std::optional<Block> launchAtomically(const For &loop, const std::vector<Variable *> &arrays,
                                      const Nest &context, Parallelism &parallelism) {
  For atomic = loop;
  Block launch;
  Block repairs;
  Block searches;
  Expr mayTie = boolean(false);
  for (Variable *array : arrays) {
    // No second run could tell a zero that an element starts with from a term's.
    if (zeroTiesOf(loop.body, array).inTerms) {
      Variable *found =
          parallelism.region.addScalar(array->name + "_meets_negative_zero", boolType);
      const auto search = searchForNegativeZero(loop, array, found, context, parallelism.solver);
      auto parallel = search ? parallelism.of(*search, context) : std::nullopt;
      if (!parallel) return std::nullopt;
      searches.push_back(declare(found, boolean(false), loop.location));
      append(searches, kernelFor(std::move(*parallel), context, parallelism));
      mayTie = binary(Op::Or, mayTie, use(found));
    }
    // A second run in order mends the elements that met a NaN, and leaves the others alone.
    if (restartingUpdate(loop.body, array)) {
      const auto replay = replayOf(loop, array, context, parallelism);
      if (!replay) return std::nullopt;
      Variable *flag = parallelism.region.addScalar(array->name + "_met_nan", boolType);
      launch.push_back(declare(flag, boolean(false), loop.location));
      flagNans(atomic.body, array, flag);
      repairs.push_back(unlikelyIf(use(flag), {*replay}));
    }
    makeAtomic(atomic.body, array);
  }
  auto parallel = parallelism.of(atomic, context);
  if (!parallel) return std::nullopt;
  append(launch, kernelFor(std::move(*parallel), context, parallelism));
  append(launch, std::move(repairs));
  if (searches.empty()) return launch;
  searches.push_back(unlikelyIf(mayTie, {unlikelyIf(mayTie, {loop})}));
  searches.back().to<If>().otherwise = std::move(launch);
  return searches;
}

std::optional<Block> launchScan(const For &loop, const Nest &context, Parallelism &parallelism) {
  auto scan = asScan(loop, context, parallelism);
  if (!scan) return std::nullopt;
  scan->before.push_back(std::move(scan->kernel));
  append(scan->before, std::move(scan->repairs));
  return std::move(scan->before);
}

std::optional<Block> launch(std::optional<ParallelLoop> parallel, const Nest &context,
                            Parallelism &parallelism) {
  return parallel ? std::optional(kernelFor(std::move(*parallel), context, parallelism))
                  : std::nullopt;
}

std::optional<Block> launchPromoted(const For &loop, const Nest &context,
                                    Parallelism &parallelism) {
  auto block = withAccumulators(loop, context, parallelism.state);
  if (!block) block = withCarries(loop, parallelism.region);
  if (!block) return std::nullopt;
  const auto inner = findFirst<For>(*block);
  auto launches = launch(parallelism.of(inner->to<For>(), context), context, parallelism);
  if (!launches) launches = launchScan(inner->to<For>(), context, parallelism);
  if (!launches) return std::nullopt;
  block->insert(block->erase(inner), launches->begin(), launches->end());
  return block;
}

Block launchOnce(const For &loop, Region &region) {
  if (!std::ranges::all_of(Effects(loop).outputs(), &Variable::isArray))
    return {withBody(Serial{loop.location}, {loop})};
  Map kernel = withBody(Map{loop.location}, {loop});
  kernel.grid = {
      {region.addScalar("once", longType, Variable::Kind::Counter), integer(0), integer(1)}};
  return {kernel};
}

bool launches(const Block &block) {
  return contains<Kernel>(block) || contains<LibraryCall>(block);
}

} // namespace

std::optional<Block> launchesOf(For loop, const Nest &context, Parallelism &parallelism) {
  const std::vector<Variable *> contended = std::exchange(loop.contended, {});
  switch (std::exchange(loop.schedule, Schedule::Undecided)) {
  case Schedule::Parallel: return launch(parallelism.of(loop, context), context, parallelism);
  case Schedule::Interchanged:
    return launch(parallelism.byInterchange(loop, context), context, parallelism);
  case Schedule::Atomic: return launchAtomically(loop, contended, context, parallelism);
  case Schedule::Scan: return launchScan(loop, context, parallelism);
  case Schedule::Promoted: return launchPromoted(loop, context, parallelism);
  case Schedule::OneLaunch: return launchOnce(loop, parallelism.region);
  case Schedule::Undecided:
  case Schedule::Sequential:
  case Schedule::LastIteration:
  case Schedule::Library:
  case Schedule::Distributed: break;
  }
  return std::nullopt;
}

void formKernels(PassState &state) {
  editBodies(state, [](Block &body, Parallelism &parallelism) {
    replaceOuterLoops(
        body, {}, parallelism, [&](const For &loop, const Nest &context, Parallelism &) {
          auto result = launchesOf(loop, context, parallelism);
          if (!result && loop.schedule > Schedule::Sequential)
            throw std::invalid_argument("the loop over '" + loop.counter->name +
                                        "' cannot be launched as " + nameOf(loop.schedule));
          return result;
        });
    edit<For>(body, [](For &loop) {
      if (std::exchange(loop.schedule, Schedule::Undecided) == Schedule::Sequential)
        loop.reductions.clear();
    });
  });
  Region &region = state.region;
  region.stage = Stage::Kernels;
  if (!launches(region.body))
    throw state.obstacle.value_or(Refusal::sequential("it has no work that can run in parallel"));
  if (!launches(region.trustedBody)) region.trustedBody.clear();
  std::ranges::move(state.nearMisses, std::back_inserter(region.remarks));
}

} // namespace looplift::transforms
