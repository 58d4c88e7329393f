#include "Analysis/Dependences.h"
#include "Analysis/Updates.h"

#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Restarts.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/format.h>

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

void refuseIfDependent(const For &loop, const Nest &context, PassState &state) {
  const Dependences dependences(loop, context, state.solver);
  for (const Access &write : dependences.accesses()) {
    if (!write.writes || isAtomic(*write.statement) ||
        dependences.effects().declared.contains(write.array()))
      continue;
    for (const Access &other : dependences.accesses()) {
      if (other.array() != write.array() || isAtomic(*other.statement)) continue;
      // The loop may be too short for iterations that are farther apart.
      constexpr int farthest = 4;
      if (dependences.distance(write, other, farthest) ||
          dependences.distance(other, write, farthest))
        throw Refusal{
            "false-independence",
            fmt::format("its iterations are not independent: one writes {}, which another {} as {}",
                        state.describe(write.element), other.writes ? "writes" : "reads",
                        state.describe(other.element)),
            write.statement->location,
            "fix the race, or write '#pragma looplift' to keep the sequential meaning"};
    }
  }
}

/// Plain reads of what a loop updates atomically depend on the order of its iterations.
bool readsBesideAtomics(const For &loop) {
  Variables updated;
  Variables read;
  for (const Access &access : accessesOf(loop.body)) {
    if (isAtomic(*access.statement) && access.writes) updated.insert(access.array());
    if (!isAtomic(*access.statement) && !access.writes) read.insert(access.array());
  }
  return std::ranges::any_of(updated, [&](Variable *array) { return read.contains(array); });
}

/// Kernels update the array itself, so the body must not be able to tell it from a thread's copy.
void refuseIfCopyShows(const For &loop, const Reduction &reduction) {
  const Variable *array = reduction.variable;
  if (onlyReduces(loop.body, reduction)) return;
  throw Refusal{"unsupported-clause",
                fmt::format("it does more with its copy of '{}' than update it by the operator of "
                            "the reduction",
                            array->name),
                loop.location,
                {}};
}

/// False if the loop needs more than the author's word to run in parallel.
bool reduceAtomically(Block &body, const Reduction &reduction) {
  // Copies leave open what becomes of a NaN. Without them, the scheduler keeps the loop's meaning.
  if (reduction.binding && restartingUpdate(body, reduction.variable))
    keepNans(body, reduction.variable);
  return commonUpdate(body, reduction.variable) && makeAtomic(body, reduction.variable);
}

} // namespace

void checkTrust(PassState &state) {
  Region &region = state.region;
  replaceLoops(region.body, {}, [&](For &loop, const Nest &context) {
    for (const Reduction &reduction : loop.reductions) {
      if (!reduction.variable->isArray()) continue;
      if (reduction.binding) refuseIfCopyShows(loop, reduction);
      loop.trusted = loop.trusted && reduceAtomically(loop.body, reduction);
    }
    std::erase_if(loop.reductions,
                  [](const Reduction &reduction) { return reduction.variable->isArray(); });
    // Inside a parallel loop, little is lost by keeping that order.
    const auto isTrusted = [](const Level &level) {
      return level.statement && level.statement->is<For>() && level.statement->to<For>().trusted;
    };
    if (loop.trusted && std::ranges::any_of(context, isTrusted) && readsBesideAtomics(loop))
      loop.trusted = false;
    if (!loop.trusted) loop.reductions.clear();
    if (loop.trusted && !region.isGeneral()) refuseIfDependent(loop, context, state);
    return Block{std::move(loop)};
  });
  // A guard that is tested ahead must not depend on what the region writes under another name.
  if (!contains<Bailout>(region.body) && !region.overlapMatters && !region.isGeneral() &&
      !region.hasParts)
    region.trustedBody = region.body;
}

} // namespace looplift::transforms
