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
        return low && high && !access.statement->atomic && constantDifference(low, least) >= 0 &&
               constantDifference(most, high) >= 0;
      });
  return staysInside ? std::optional(Span{least, simplify(most + integer(1))}) : std::nullopt;
}

std::optional<Block> expanded(const Stmt &loop, const Nest &context, Region &region) {
  Block result = {loop};
  std::vector<Span> spans;
  std::vector<Expr> current;
  std::vector<Expr> last;
  Expr allRun = boolean(true);
  Block *body = &result;
  while (body->size() == 1 && body->front().is(Kind::For) &&
         std::ranges::all_of(body->front().operands, isFixed)) {
    Stmt &level = body->front();
    spans.push_back({level.first(), level.end()});
    current.push_back(toLong(use(level.variable)));
    last.push_back(level.end() - integer(1));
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
        forLoop(at, span->first, span->end,
                {assign(element(array, {use(at)}), withOperands(own, lastOwn), loop.location)},
                loop.location));
  }
  if (copies.empty() || !Parallelism(region, Basis::Analysis).of(result.front(), context))
    return std::nullopt;
  append(result, onlyIf(allRun, std::move(copies)));
  return result;
}

void expandIn(Block &block, const Nest &context, Region &region) {
  Block result;
  for (Stmt &statement : block) {
    if (auto replacement = statement.is(Kind::For) && !statement.trusted
                               ? expanded(statement, context, region)
                               : std::nullopt) {
      append(result, std::move(*replacement));
      continue;
    }
    // Inside a parallel loop, one scratch array would serve several threads.
    const bool isParallel = statement.is(Kind::For) && contains(statement.body, Kind::For) &&
                            Parallelism(region, Basis::Analysis).arraysAllow(statement, context);
    if (!isParallel && !statement.body.empty())
      expandIn(statement.body, inside(context, statement), region);
    result.push_back(std::move(statement));
  }
  block = std::move(result);
}

} // namespace

void expandWorkspaces(Region &region) { expandIn(region.body, {}, region); }

} // namespace looplift::transforms
