// A loop that stops at the first match becomes a minimum over all matches. It then reads elements
// that the program might not, so the launcher checks that they exist.
#include "Analysis/Bounds.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool isSearch(const Stmt &loop, const Variable *label) {
  if (!loop.is(Kind::For) || loop.body.empty() || !std::ranges::all_of(loop.operands, isFixed))
    return false;
  const Stmt &test = loop.body.back();
  if (!test.is(Kind::If) || !test.otherwise.empty() || test.body.empty() ||
      !test.body.back().is(Kind::Leave) || test.body.back().variable != label)
    return false;
  const Nest nest = {Level::of(loop)};
  const auto isUnsafe = [&](const Expr &part) {
    if (part.is(Op::Element))
      return part->variable->kind != Variable::Kind::Memory || !lowerBound(part[0], nest) ||
             !upperBound(part[0], nest);
    return (part.is(Op::Divide) || part.is(Op::Remainder)) && part->type.isInteger() &&
           part[1].constant() <= 0;
  };
  return std::ranges::all_of(loop.body, [&](const Stmt &statement) {
    return (statement.is(Kind::Declare) || &statement == &test) &&
           std::ranges::none_of(statement.operands,
                                [&](const Expr &operand) { return contains(operand, isUnsafe); });
  });
}

} // namespace

void widenSearches(Region &region) {
  for (Stmt &scope : region.body) {
    if (!scope.is(Kind::Scope) || scope.body.empty() ||
        !isSearch(scope.body.front(), scope.variable))
      continue;
    Stmt loop = scope.body.front();
    Variable *found = region.addScalar("first_match", longType);
    Stmt replay = loop;
    replay.body.pop_back();
    append(replay.body, loop.body.back().body);
    loop.body.back().body = {
        assign(use(found), binary(Op::Min, use(found), toLong(use(loop.variable))), loop.location)};
    Block result = {declare(found, loop.end(), loop.location), loop,
                    branch(binary(Op::Less, use(found), loop.end()),
                           iterationAt(replay, use(found), region), {}, loop.location)};
    result.insert(result.end(), scope.body.begin() + 1, scope.body.end());
    scope.body = std::move(result);
    region.speculates = true;
  }
  if (region.speculates) structure(region);
}

} // namespace looplift::transforms
