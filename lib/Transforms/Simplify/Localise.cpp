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
    block.insert(block.begin(), declare(own, {}, block.front().location));
  }
}

/// Moves the stores that give a scalar its final value out of a loop that has no other use for it.
/// Counters of inner loops that outlive the nest are the usual case.
void moveFinalValuesOut(Block &block) {
  Block result;
  for (Stmt &statement : block) {
    Block finals;
    if (statement.is(Kind::For) && !contains(statement, Kind::Leave)) {
      const Effects effects(statement.body);
      for (std::size_t at = statement.body.size(); at-- > 0;) {
        const Effects own(statement.body[at]);
        const auto isOnlySetHere = [&](Variable *variable) {
          return !variable->isArray() && !effects.declared.contains(variable) &&
                 !effects.read.contains(variable) &&
                 std::ranges::count_if(statement.body, [&](const Stmt &other) {
                   return mentions(other, variable);
                 }) == 1;
        };
        const Stmt &candidate = statement.body[at];
        const bool sameEachTime =
            candidate.is(Kind::If) && !mentions(candidate, statement.variable);
        if ((!candidate.is(Kind::Assign) && !sameEachTime) || contains(candidate, Kind::Declare) ||
            !std::ranges::all_of(own.read,
                                 [](Variable *v) { return !v->isArray() && isSteady(use(v)); }) ||
            !std::ranges::all_of(own.written, isOnlySetHere))
          continue;
        finals.push_back(candidate);
        statement.body.erase(statement.body.begin() + static_cast<long>(at));
      }
    }
    if (!finals.empty() && Effects(statement.body).leavesAlone(statement.end())) {
      substitute(finals, statement.variable, statement.end() - integer(1));
      Stmt guarded = branch(runs(statement), std::move(finals), {}, statement.location);
      result.push_back(std::move(guarded));
    } else {
      append(statement.body, std::move(finals));
    }
    result.push_back(std::move(statement));
  }
  block = std::move(result);
}

} // namespace

void localise(Region &region) {
  analysis::editBackwards(region, [&](Stmt &statement, const Variables &liveAfter) {
    if (statement.isLoop()) declareInside(statement.body, liveAfter, region);
    if (statement.is(Kind::Declare) && !liveAfter.contains(statement.variable))
      statement.operands.clear();
    return !statement.is(Kind::Assign) || !statement.target().is(Op::Variable) ||
           liveAfter.contains(statement.target()->variable);
  });
  declareInside(region.body, analysis::liveAtEnd(region), region);
  editBlocks(region.body, moveFinalValuesOut);
}

} // namespace looplift::transforms
