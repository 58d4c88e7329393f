#include "Analysis/Dependences.h"
#include "Analysis/Liveness.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Updates.h"
#include "Transforms/Library/Library.h"
#include "Transforms/Loops/Wavefronts.h"
#include "Transforms/Mapping/Launches.h"
#include "Transforms/Memory/Accumulators.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Restarts.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool launches(const Block &block) {
  return contains<Kernel>(block) || contains<LibraryCall>(block);
}

/// The loop only leaves values in scalars, and each iteration replaces them all.
bool onlyLastCounts(const For &loop) {
  const Effects effects(loop.body);
  const Variables exposed = exposedReads(loop.body);
  const Variables certain = certainWrites(loop.body);
  return !effects.escapes() && std::ranges::all_of(effects.written, [&](Variable *variable) {
    return effects.declared.contains(variable) ||
           (!variable->isArray() && certain.contains(variable) && !exposed.contains(variable));
  });
}

Block inOrder(ScanLoop scan) {
  scan.before.push_back(std::move(scan.kernel));
  append(scan.before, std::move(scan.repairs));
  return std::move(scan.before);
}

/// The arrays whose places the data decide, as in a histogram, or else all, if iterations meet
/// there.
Variables contendedArrays(const For &loop, const Nest &context, bool all, Solver &solver) {
  const Dependences dependences(loop, context, solver);
  Variables scattered;
  for (const Access &access : dependences.accesses()) {
    if (!access.writes || dependences.effects().declared.contains(access.array())) continue;
    const auto isIrregular = [&](const Level &level) {
      return level.counter && !strideOf(access.element, level.counter);
    };
    const bool picked = contains(access.element, [&](const Expr &part) {
      return part.is(Op::Variable) && part->variable->kind != Variable::Kind::Counter &&
             !dependences.effects().leavesAlone(part);
    });
    if (all || picked || std::ranges::any_of(access.nest, isIrregular))
      scattered.insert(access.array());
  }
  std::erase_if(scattered, [&](const Variable *array) {
    return (!commonUpdate(loop.body, array) && !restartingUpdate(loop.body, array)) ||
           !dependences.carriedBy(array);
  });
  return scattered;
}

class Scheduler {
public:
  Scheduler(PassState &state, Basis basis)
      : parallelism(state, basis), state_(state), region_(state.region) {}

  Block onHost(const Block &block, const Nest &context) {
    Block result;
    for (const Stmt &statement : block) {
      if (statement.is<For>())
        append(result, place(statement.to<For>(), context));
      else if (statement.is<LibraryCall>() || statement.is<Batch>())
        result.push_back(statement);
      else
        result.push_back(around(statement, context));
    }
    fuseContracts(result);
    return result;
  }

  Parallelism parallelism;

private:
  /// The statement stays on the host, and what is inside it is launched from there.
  AnyStmt around(AnyStmt statement, const Nest &context) {
    for (Block &inner : statement->blocks())
      inner = onHost(inner, inside(context, statement, &inner));
    if (auto *loop = statement.as<For>()) loop->reductions.clear();
    return statement;
  }

  /// Tries the ways to launch a loop, best first.
  Block place(const For &loop, const Nest &context) {
    if (!loop.trusted && onlyLastCounts(loop))
      return onHost(onlyIf(runs(loop), iterationAt(loop, loop.end - integer(1), region_)), context);
    if (parallelism.basis == Basis::Trust) {
      auto parallel = parallelism.of(loop, context);
      return parallel ? kernelFor(std::move(*parallel), context, parallelism)
                      : Block{around(loop, context)};
    }
    if (const auto parts = withProducts(loop, context, state_)) return onHost(*parts, context);
    if (auto parallel = parallelism.of(loop, context))
      return launchParallel(loop, std::move(*parallel), context);
    if (const auto parts = withRestartsAhead(loop, context, state_.solver);
        parts && parallelism.of(parts->back().to<For>(), context))
      return onHost(*parts, context);
    if (const Block parts = distributed(loop, context); parts.size() > 1)
      return onHost(parts, context);
    if (auto whole = launchRewritten(loop, context)) return std::move(*whole);
    if (auto atomic = reordered_ ? std::nullopt : launchAtomically(loop, context, true))
      return std::move(*atomic);
    Block sequential = {around(loop, context)};
    // A short loop multiplies the launches inside it like any other.
    const int depth = 1 + loopDepth(sequential.front().to<For>().body);
    if (depth < 2 || reordered_) return sequential;
    reordered_ = true;
    const Block waves = onHost(inWavefronts(loop, context, state_).value_or(Block()), context);
    reordered_ = false;
    return launches(waves) && loopDepth(waves) < depth ? waves : sequential;
  }

  /// Inner loops that can widen the grid get kernels of their own.
  Block launchParallel(const For &loop, ParallelLoop whole, const Nest &context) {
    Block parts;
    bool lastWidens = true;
    for (Block &group : distributable(loop, context, state_.solver)) {
      For part = withBody(loop, std::move(group));
      const bool widens = widensGrid(part, context, parallelism);
      if (widens || lastWidens)
        parts.push_back(std::move(part));
      else
        append(parts.back().to<For>().body, std::move(part.body));
      lastWidens = widens;
    }
    if (parts.size() > 1 && !whole.readsPartials) return onHost(parts, context);
    return kernelFor(std::move(whole), context, parallelism);
  }

  /// The loop in parts, where that frees some of it from a dependence.
  Block distributed(const For &loop, const Nest &context) {
    Block parts;
    for (Block &group : distributable(loop, context, state_.solver))
      parts.push_back(withBody(loop, std::move(group)));
    if (parts.size() == 1) parts = distributeFully(loop, context, state_.solver);
    const auto isFree = [&](const Stmt &part) {
      return parallelism.of(part.to<For>(), context) || launchRewritten(part.to<For>(), context);
    };
    if (parts.size() == 1 || std::ranges::none_of(parts, isFree)) return {loop};
    Block fused;
    for (Stmt &part : parts) {
      if (!fused.empty()) {
        For both = fused.back().to<For>();
        append(both.body, part.to<For>().body);
        if (parallelism.of(both, context)) {
          fused.back() = std::move(both);
          continue;
        }
      }
      fused.push_back(std::move(part));
    }
    return fused;
  }

  /// One launch for a loop that is parallel once its updates of contended arrays are atomic.
  std::optional<Block> launchAtomically(const For &loop, const Nest &context, bool all) {
    const Variables arrays = contendedArrays(loop, context, all, parallelism.solver);
    if (arrays.empty()) return std::nullopt;
    For atomic = loop;
    Block launch;
    Block repairs;
    Block searches;
    Expr mayTie = boolean(false);
    for (Variable *array : arrays) {
      // No second run could tell a zero that an element starts with from a term's.
      if (zeroTiesOf(loop.body, array).inTerms) {
        Variable *found = region_.addScalar(array->name + "_meets_negative_zero", boolType);
        const auto search = searchForNegativeZero(loop, array, found, context, state_.solver);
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
        Variable *flag = region_.addScalar(array->name + "_met_nan", boolType);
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

  /// One launch for a loop that is not parallel as it stands.
  std::optional<Block> launchRewritten(const For &loop, const Nest &context) {
    auto parallel = parallelism.byInterchange(loop, context);
    if (!parallel || addsToPickedRows(loop))
      if (auto wider = launchAtomically(loop, context, false)) return wider;
    if (parallel) return kernelFor(std::move(*parallel), context, parallelism);
    if (auto scan = asScan(loop, context, parallelism)) return inOrder(std::move(*scan));
    auto block = withAccumulators(loop, context, state_);
    if (!block) block = withCarries(loop, region_);
    if (!block) return std::nullopt;
    const auto inner = findFirst<For>(*block);
    Block launch;
    if ((parallel = parallelism.of(inner->to<For>(), context)))
      launch = kernelFor(std::move(*parallel), context, parallelism);
    else if (auto scan = asScan(inner->to<For>(), context, parallelism))
      launch = inOrder(std::move(*scan));
    else
      return std::nullopt;
    block->insert(block->erase(inner), launch.begin(), launch.end());
    return block;
  }

  PassState &state_;
  Region &region_;
  /// The loops in hand are isl's.
  bool reordered_ = false;
};

} // namespace

void schedule(PassState &state) {
  Region &region = state.region;
  region.stage = Stage::Kernels;
  Scheduler scheduler(state, Basis::Analysis);
  region.body = scheduler.onHost(region.body, {});
  if (!launches(region.body))
    throw scheduler.parallelism.obstacle.value_or(
        Refusal::sequential("it has no work that can run in parallel"));

  const bool hasWord = contains<For>(region.trustedBody, &For::trusted);
  region.trustedBody =
      hasWord ? Scheduler(state, Basis::Trust).onHost(region.trustedBody, {}) : Block();
  if (!launches(region.trustedBody)) region.trustedBody.clear();
  std::ranges::move(state.nearMisses, std::back_inserter(region.remarks));
}

} // namespace looplift::transforms
