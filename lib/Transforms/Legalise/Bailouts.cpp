// Kernels cannot print, throw or end the program. Where a region might, a first pass over its loops
// looks only at the conditions. If one holds, nothing has changed yet, and the host runs it all.
#include "Analysis/Bounds.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"
#include "Transforms/Utils/Slices.h"

#include <algorithm>
#include <utility>

namespace looplift::transforms {

using namespace ir;

namespace {

/// What follows a bailout may be unsafe to evaluate, so the iteration ends there.
void stopAtBailouts(Block &block, Variable *label, Region &region) {
  for (std::size_t at = 0; at < block.size(); ++at) {
    Stmt &statement = block[at];
    if (assigns(statement, region.needsHost)) {
      block.erase(block.begin() + static_cast<long>(at) + 1, block.end());
      block.push_back(Break{statement.location, label});
      return;
    }
    Variable *inner =
        statement.is<For>() ? region.addScalar("checked", boolType, Variable::Kind::Label) : label;
    for (Block &part : statement.blocks()) stopAtBailouts(part, inner, region);
    if (auto *loop = statement.as<For>())
      loop->body = {Scope{loop->location, inner, std::move(loop->body)}};
  }
}

/// Makes the guards set a copy of an array of flags. False for arrays that hold more than
/// constants.
bool copyFlags(Block &guards, Variable *flags, Block &copies, Region &region) {
  Span span;
  for (const analysis::Access &access : analysis::accessesOf(guards)) {
    if (access.array() != flags) continue;
    const Expr least = analysis::lowerBound(access.element[0], access.nest);
    const Expr most = analysis::upperBound(access.element[0], access.nest);
    if (!least || !most || access.element->field ||
        (access.writes && !access.statement->to<Store>().value.constant()))
      return false;
    span = span.first ? Span{binary(Op::Min, span.first, least),
                             binary(Op::Max, span.end, most + integer(1))}
                      : Span{least, most + integer(1)};
  }
  Variable *at = region.addScalar("at", longType, Variable::Kind::Counter);
  const Expr copy = addScratch(region, flags->name + "_copy", flags->type, {span}, {use(at)});
  const Location place = guards.front()->location;
  copies.push_back(
      forLoop({at, span.first, span.end}, {assign(copy, element(flags, {use(at)}), place)}, place));
  rewrite(guards, [&](const Expr &part) {
    return part->variable == flags ? substituted(copy, at, part[0]) : part;
  });
  return true;
}

} // namespace

void checkGuardsFirst(Region &region) {
  Variable *bailout = region.needsHost;
  if (!bailout) return;
  const auto isBailout = [&](const Stmt &statement) { return assigns(statement, bailout); };
  Location cause;
  visit(region.body, [&](const Stmt &statement) {
    if (isBailout(statement)) cause = statement.location;
  });
  if (!contains(region.body, isBailout)) return;
  Block guards = sliceFor(region.body, bailout);
  const Effects effects(guards);
  Block copies;
  // Only code that keeps its order can be waiting for its own flags.
  const bool isOrdered = !contains<For>(guards, &For::trusted);
  for (Variable *variable : effects.written)
    if (variable != bailout && !effects.declared.contains(variable) &&
        !(isOrdered && variable->kind == Variable::Kind::Memory &&
          copyFlags(guards, variable, copies, region)))
      throw Refusal{"input-output",
                    "whether it prints, throws or ends the program depends on what it writes to '" +
                        variable->name + "'",
                    cause, "make that check in a loop of its own"};

  editBlocks(region.body, [&](Block &block) {
    block.erase(std::ranges::find_if(block, isBailout), block.end());
    std::erase_if(block, [](const Stmt &test) { return test.is<If>() && isHollow(test); });
  });
  Variable *checked = region.addScalar("checked", boolType, Variable::Kind::Label);
  guards = refreshed(std::move(guards), region);
  stopAtBailouts(guards, checked, region);
  copies.push_back(Scope{cause, checked, std::move(guards)});
  Block rest = std::exchange(region.body, std::move(copies));
  structure(region);

  region.body.push_back(branch(use(bailout), {Bailout{cause}}, {}, cause));
  append(region.body, std::move(rest));
  localise(region);
}

} // namespace looplift::transforms
