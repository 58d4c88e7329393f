#include "Analysis/Bounds.h"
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

/// The elements that a body fills before it reads them, if it touches no others of the array.
std::optional<Span> workspaceIn(const std::vector<Access> &accesses, const Variable *array) {
  const auto first = std::ranges::find(accesses, array, &Access::array);
  if (array->strides.size() != 1 || first->nest.size() != 1 || !fillsBox(*first) ||
      !precedesReads(*first, accesses) || !mentions(first->element, first->nest.front().counter))
    return std::nullopt;
  const Expr least = lowerBound(first->element[0], first->nest);
  const Expr most = upperBound(first->element[0], first->nest);
  const bool staysInside =
      least && most && std::ranges::all_of(accesses, [&](const Access &access) {
        if (access.array() != array) return true;
        const Expr low = lowerBound(access.element[0], access.nest);
        const Expr high = upperBound(access.element[0], access.nest);
        return low && high && !isAtomic(*access.statement) && constantDifference(low, least) >= 0 &&
               constantDifference(most, high) >= 0;
      });
  return staysInside ? std::optional(Span{least, simplify(most + integer(1))}) : std::nullopt;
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
    const auto span = workspaceIn(accessesOf(*body), array);
    if (!span) continue;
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
