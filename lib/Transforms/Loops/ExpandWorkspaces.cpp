#include "Analysis/Coverage.h"
#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// Null unless the array's declaration tells.
Expr elementsOf(const Variable *array, const Region &region) {
  const auto input = std::ranges::find(region.inputs, array, &Input::variable);
  if (input == region.inputs.end() || !input->extent) return array->count;
  return binary(Op::Divide, input->extent, integer(array->type.bytes));
}

std::optional<Block> expanded(const For &loop, const Nest &context, PassState &state) {
  Region &region = state.region;
  Block result = {loop};
  std::vector<Span> spans;
  std::vector<Expr> current;
  std::vector<Expr> last;
  Expr allRun = boolean(true);
  Block *body = &result;
  while (only<For>(*body) && std::ranges::all_of(body->front()->operands(), isFixed)) {
    auto &level = body->front().to<For>();
    spans.push_back({level.first, level.end});
    current.push_back(toLong(use(level.counter)));
    last.push_back(level.end - integer(1));
    allRun = binary(Op::And, allRun, runs(level));
    body = &level.body;
  }
  if (spans.empty()) return std::nullopt;
  const Effects effects(*body);
  Block copies;
  for (Variable *array : effects.written) {
    if (!array->isArray() || effects.declared.contains(array)) continue;
    const auto box = workspaceIn(accessesOf(*body), array, elementsOf(array, region));
    if (!box || box->size() != 1 || constantDifference(box->front().end, box->front().first) == 1)
      continue;
    const Span *span = &box->front();
    Variable *at = region.addScalar("at", longType, Variable::Kind::Counter);
    std::vector<Span> all = spans;
    all.push_back(*span);
    std::vector<Expr> subscripts = current;
    subscripts.push_back(use(at));
    const Expr own = addScratch(region, array->name + "_all", array->type, all, subscripts);
    rewrite(*body, [&](const Expr &part) {
      return part->variable == array ? substituted(own, at, part[0]) : part;
    });
    std::vector<Expr> lastOwn = own->operands;
    for (std::size_t axis = 0; axis < spans.size(); ++axis)
      lastOwn[axis] = simplify(last[axis] - spans[axis].first);
    copies.push_back(
        forLoop({at, span->first, span->end},
                {assign(element(array, {use(at)}), withOperands(own, lastOwn), loop.location)},
                loop.location));
  }
  if (copies.empty() || !Parallelism(state, Basis::Analysis).of(result.front().to<For>(), context))
    return std::nullopt;
  append(result, onlyIf(allRun, std::move(copies)));
  return result;
}

void expandIn(Block &block, const Nest &context, PassState &state) {
  replaceEach(block, [&](Stmt &statement) -> std::optional<Block> {
    const auto *loop = statement.as<For>();
    if (auto parts = loop && !loop->trusted ? expanded(*loop, context, state) : std::nullopt)
      return parts;
    // Inside a parallel loop, one scratch array would serve several threads.
    const bool isParallel = loop && contains<For>(loop->body) &&
                            Parallelism(state, Basis::Analysis).arraysAllow(*loop, context);
    if (!isParallel && !isHollow(statement))
      expandIn(statement.blocks().front(), inside(context, statement), state);
    return std::nullopt;
  });
}

} // namespace

void expandWorkspaces(PassState &state) { expandIn(state.region.body, {}, state); }

} // namespace looplift::transforms
