#include "Transforms/Utils/Rewrites.h"

#include "Analysis/Bounds.h"
#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Work.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

Rewriter substituting(Variable *counter, const Expr &value) {
  return [counter, value = simplify(value)](const Expr &part) {
    if (part.is(counter)) return cast(value, counter->type);
    if (!part.is(Op::Element)) return part;
    std::vector<Expr> subscripts = part->operands;
    for (Expr &subscript : subscripts) subscript = simplify(subscript);
    return withOperands(part, std::move(subscripts));
  };
}

/// Bounds for a loop that no iteration of `outer` exceeds.
std::optional<Span> boxOf(const Stmt &loop, const Nest &outer) {
  const Effects effects(loop);
  const IsParameter isParameter = [&](const Expr &expr) {
    return !readsMemory(expr) && effects.leavesAlone(expr) &&
           std::ranges::none_of(outer,
                                [&](const Level &level) { return mentions(expr, level.counter); });
  };
  const Span box{lowerBound(loop.first(), outer, isParameter),
                 upperBound(loop.end(), outer, isParameter)};
  return box.first && box.end ? std::optional(box) : std::nullopt;
}

/// Makes a loop skip the iterations in which a value is negative.
void restrict(Stmt &loop, const Expr &atLeastZero) {
  const long factor = Polynomial(atLeastZero).coefficientOf(loop.variable).value_or(0);
  if (factor == 0) {
    loop.body = {
        branch(binary(Op::GreaterEqual, atLeastZero, integer(0)), loop.body, {}, loop.location)};
    return;
  }
  const Expr rest = atLeastZero - toLong(use(loop.variable)) * integer(factor);
  const Expr quotient = binary(Op::FloorDivide, simplify(rest), integer(std::abs(factor)));
  if (factor > 0)
    loop.operands[0] = simplify(binary(Op::Max, loop.first(), unary(Op::Negate, quotient)));
  else
    loop.operands[1] = simplify(binary(Op::Min, loop.end(), quotient + integer(1)));
}

} // namespace

Expr isBelow(const Expr &lesser, const Expr &greater) {
  const auto difference = constantDifference(lesser, greater);
  return difference ? boolean(*difference < 0) : binary(Op::Less, lesser, greater);
}

Expr runs(const Stmt &loop) { return isBelow(loop.first(), loop.end()); }

void substitute(Block &block, Variable *counter, const Expr &value) {
  rewrite(block, substituting(counter, value));
  edit(block, [](Stmt &statement) {
    if (!statement.is(Kind::For)) return;
    for (Expr &bound : statement.operands) bound = simplify(bound);
  });
}

Expr substituted(const Expr &expr, Variable *counter, const Expr &value) {
  return rewrite(expr, substituting(counter, value));
}

Block refreshed(Block block, Region &region) {
  for (Stmt &statement : block) {
    if (!statement.is(Kind::Declare)) continue;
    Variable *old = statement.variable;
    Variable *fresh = region.addScalar(old->name, old->type, old->kind);
    fresh->strides = old->strides;
    fresh->count = old->count;
    statement.variable = fresh;
    rename(block, old, fresh);
  }
  return block;
}

void rename(Block &block, const Variable *old, Variable *fresh) {
  rewrite(block, [&](const Expr &part) {
    if (part->variable != old) return part;
    return part.is(Op::Element) ? element(fresh, part->operands, part->field) : use(fresh);
  });
}

Block iterationAt(const Stmt &loop, const Expr &value, Region &region) {
  Block body = refreshed(loop.body, region);
  substitute(body, loop.variable, value);
  return body;
}

Block onlyIf(const Expr &condition, Block block) {
  if (block.empty() || condition.constant() == 0) return {};
  if (condition.constant()) return block;
  const Location location = block.front().location;
  return {branch(condition, std::move(block), {}, location)};
}

Stmt seldomIf(const Expr &condition, Block body) {
  const Location location = body.back().location;
  Stmt result = branch(condition, std::move(body), {}, location);
  result.seldom = true;
  return result;
}

const Stmt *onlyLoopIn(const Stmt &loop) {
  return loop.body.size() == 1 && loop.body.front().is(Kind::For) ? &loop.body.front() : nullptr;
}

std::optional<Stmt> asInnerLoop(const Stmt &loop) {
  if (loop.body.empty()) return std::nullopt;
  const Stmt &last = loop.body.back();
  const Block ahead(loop.body.begin(), loop.body.end() - 1);
  std::optional<Stmt> inner;
  if (last.is(Kind::For)) inner = last;
  if (last.is(Kind::If) && last.otherwise.empty()) inner = asInnerLoop(last);
  if (!inner) return inner;
  const Effects effects(*inner);
  if (last.is(Kind::If)) {
    if (!effects.leavesAlone(last.condition()) || !std::ranges::all_of(inner->operands, isSteady))
      return std::nullopt;
    inner->body = {branch(last.condition(), inner->body, {}, last.location)};
  }
  for (const Stmt &statement : ahead) {
    const auto movesFreely = [&](const Expr &value) {
      return effects.leavesAlone(value) && !contains(value, isCostlyCall);
    };
    if (!statement.is(Kind::Declare) || effects.written.contains(statement.variable) ||
        !std::ranges::all_of(statement.operands, movesFreely) ||
        mentions(inner->first() + inner->end(), statement.variable))
      return std::nullopt;
  }
  inner->body.insert(inner->body.begin(), ahead.begin(), ahead.end());
  return inner;
}

std::optional<Stmt> interchanged(const Stmt &outer, const Stmt &inner) {
  const auto box = boxOf(inner, {Level::of(outer)});
  if (!box || Effects(outer).escapes()) return std::nullopt;
  Stmt inside = withBody(outer, inner.body);
  const Expr counter = toLong(use(inner.variable));
  if (mentions(inner.first(), outer.variable)) restrict(inside, simplify(counter - inner.first()));
  if (mentions(inner.end(), outer.variable))
    restrict(inside, simplify(inner.end() - counter - integer(1)));
  Stmt outside = forLoop(inner.variable, box->first, box->end, {std::move(inside)}, inner.location);
  outside.trusted = inner.trusted && outer.trusted;
  return outside;
}

std::optional<Stmt> boxed(const Stmt &loop, const Nest &outer) {
  const auto box = boxOf(loop, outer);
  if (!box) return std::nullopt;
  const Expr counter = toLong(use(loop.variable));
  Expr test = boolean(true);
  if (box->first != simplify(loop.first())) test = binary(Op::GreaterEqual, counter, loop.first());
  if (box->end != simplify(loop.end()))
    test = binary(Op::And, test, binary(Op::Less, counter, loop.end()));
  Stmt result = loop;
  result.operands = {box->first, box->end};
  if (!test.constant()) result.body = {branch(test, loop.body, {}, loop.location)};
  return result;
}

void replaceLoops(Block &block, const Nest &context,
                  const std::function<Block(Stmt &, const Nest &)> &editor) {
  Block result;
  for (Stmt &statement : block) {
    if (!statement.body.empty()) replaceLoops(statement.body, inside(context, statement), editor);
    if (!statement.otherwise.empty())
      replaceLoops(statement.otherwise, inside(context, statement, true), editor);
    if (statement.is(Kind::For))
      append(result, editor(statement, context));
    else
      result.push_back(std::move(statement));
  }
  block = std::move(result);
}

Block distributeFully(const Stmt &statement, const Nest &context) {
  Block block = {statement};
  replaceLoops(block, context, [](Stmt &loop, const Nest &around) {
    Block loops;
    for (Block &group : distributable(loop, around))
      loops.push_back(withBody(loop, std::move(group)));
    return loops;
  });
  return block;
}

Expr addScratch(Region &region, const std::string &name, Type type, const std::vector<Span> &spans,
                const std::vector<Expr> &subscripts) {
  Variable *array = region.addArray(name, type, Variable::Kind::Scratch);
  std::vector<Expr> offsets(spans.size());
  array->strides.resize(spans.size());
  array->count = integer(1);
  for (std::size_t axis = spans.size(); axis-- > 0;) {
    array->strides[axis] = array->count;
    offsets[axis] = simplify(subscripts[axis] - spans[axis].first);
    array->count =
        simplify(array->count * binary(Op::Max, spans[axis].end - spans[axis].first, integer(0)));
  }
  return element(array, std::move(offsets));
}

} // namespace looplift::transforms
