#include "Analysis/Dependences.h"
#include "IR/Print.h"
#include "Transforms/Parallel.h"
#include "Transforms/Passes.h"
#include "Transforms/Rewrites.h"

#include <fmt/format.h>

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

void refuseIfDependent(const Stmt &loop, const Nest &context) {
  const Dependences dependences(loop, context);
  for (const Access &write : dependences.accesses()) {
    if (!write.writes || write.statement->atomic ||
        dependences.effects().declared.contains(write.array()))
      continue;
    for (const Access &other : dependences.accesses()) {
      if (other.array() != write.array() || other.statement->atomic) continue;
      if (dependences.surelyOverlap(write, other) || dependences.surelyOverlap(other, write))
        throw Refusal{
            "false-independence",
            fmt::format("its iterations are not independent: one writes {}, which another {} as {}",
                        print(write.element), other.writes ? "writes" : "reads",
                        print(other.element)),
            write.statement->location,
            "fix the race, or write '#pragma looplift' to keep the sequential meaning"};
    }
  }
}

/// Plain reads of what a loop updates atomically depend on the order of its iterations.
bool readsBesideAtomics(const Stmt &loop) {
  Variables updated;
  Variables read;
  for (const Access &access : accessesOf(loop.body)) {
    if (access.statement->atomic && access.writes) updated.insert(access.array());
    if (!access.statement->atomic && !access.writes) read.insert(access.array());
  }
  return std::ranges::any_of(updated, [&](Variable *array) { return read.contains(array); });
}

} // namespace

void checkTrust(Region &region) {
  replaceLoops(region.body, {}, [](Stmt &loop, const Nest &context) {
    for (const Reduction &reduction : loop.reductions)
      if (reduction.variable->isArray() && !makeAtomic(loop.body, reduction.variable))
        loop.trusted = false;
    std::erase_if(loop.reductions,
                  [](const Reduction &reduction) { return reduction.variable->isArray(); });
    // Inside a parallel loop, little is lost by keeping that order.
    const auto isTrusted = [](const Level &level) {
      return level.statement && level.statement->trusted;
    };
    if (loop.trusted && std::ranges::any_of(context, isTrusted) && readsBesideAtomics(loop))
      loop.trusted = false;
    if (loop.trusted) refuseIfDependent(loop, context);
    return Block{std::move(loop)};
  });
  // A guard that is tested ahead must not depend on what the region writes under another name.
  if (!region.abandoned) region.trustedBody = region.body;
}

} // namespace looplift::transforms
