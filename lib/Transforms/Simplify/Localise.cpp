#include "Analysis/Liveness.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;

namespace {

void declareInside(Block &block, const Variables &liveAfter, Region &region) {
  const Effects effects(block);
  if (effects.escapes()) return;
  const Variables exposed = analysis::exposedReads(block);
  for (Variable *variable : effects.written) {
    if (variable->isArray() || effects.declared.contains(variable) || exposed.contains(variable) ||
        liveAfter.contains(variable))
      continue;
    Variable *own = region.addScalar(variable->name, variable->type);
    rewrite(block, replacing(use(variable), use(own)));
    block.insert(block.begin(), declare(own, {}, block.front()->location));
  }
}

/// Moves the stores that give a scalar its final value out of a loop that has no other use for it.
/// Counters of inner loops that outlive the nest are the usual case.
void moveFinalValuesOut(AnyStmt &statement, Block &result) {
  if (auto *loop = statement.as<For>(); loop && !contains<Break>(*loop)) {
    Block finals;
    Block &body = loop->body;
    const Effects effects(body);
    const auto isOnlySetHere = [&](Variable *variable) {
      return !variable->isArray() && !effects.declared.contains(variable) &&
             !effects.read.contains(variable) &&
             std::ranges::count_if(
                 body, [&](const Stmt &other) { return mentions(other, variable); }) == 1;
    };
    for (std::size_t at = body.size(); at-- > 0;) {
      const Stmt &candidate = body[at];
      const Effects own(candidate);
      const bool sameEachTime = candidate.is<If>() && !mentions(candidate, loop->counter);
      if ((!candidate.is<Store>() && !sameEachTime) || contains<Declare>(candidate) ||
          !std::ranges::all_of(own.read,
                               [](Variable *v) { return !v->isArray() && isInvariant(use(v)); }) ||
          !std::ranges::all_of(own.written, isOnlySetHere))
        continue;
      finals.push_back(candidate);
      body.erase(body.begin() + static_cast<long>(at));
    }
    if (!finals.empty() && Effects(body).leavesAlone(loop->end)) {
      substitute(finals, loop->counter, loop->end - integer(1));
      result.push_back(branch(runs(*loop), std::move(finals), {}, loop->location));
    } else {
      append(body, std::move(finals));
    }
  }
  result.push_back(std::move(statement));
}

} // namespace

void localise(Region &region) {
  analysis::editBackwards(region, [&](Stmt &statement, const Variables &liveAfter) {
    if (auto *loop = statement.as<Repetition>()) declareInside(loop->body, liveAfter, region);
    if (auto *local = statement.as<Declare>(); local && !liveAfter.contains(local->variable))
      local->value = {};
    const Expr *place = statement.place();
    return !place || !place->is(Op::Variable) || liveAfter.contains((*place)->variable);
  });
  declareInside(region.body, analysis::liveAtEnd(region), region);
  rebuild(region.body, moveFinalValuesOut);
}

} // namespace looplift::transforms
