// Analysis reads unsigned sizes and offsets as plain integers. The launcher makes sure that they
// are small enough for that, which a wrapped negative number or SIZE_MAX is not.
#include "Transforms/Passes.h"

#include <algorithm>
#include <climits>

namespace looplift::transforms {

using namespace ir;

namespace {

void assumeSmall(const Expr &value, bool isOperand, Region &region) {
  if (!value->type.isInteger()) return;
  const bool isWide = value->type.bytes == longType.bytes;
  if (value.is(Op::Variable) && isFixed(value) && value->type.isUnsigned() &&
      value->type.bytes >= intType.bytes && (isOperand || isWide)) {
    const Expr small =
        binary(Op::LessEqual, value, integer(isWide ? LONG_MAX : INT_MAX, value->type));
    if (std::ranges::find(region.assumptions, small) == region.assumptions.end())
      region.assumptions.push_back(small);
  }
  const bool computes = value.is(Op::Add) || value.is(Op::Subtract) || value.is(Op::Multiply) ||
                        value.is(Op::Negate) || value.is(Op::ShiftLeft);
  if (!computes && !value.is(Op::Cast) && !value.is(Op::Min) && !value.is(Op::Max) &&
      !value.is(Op::Select) && !value.is(Op::FloorDivide))
    return;
  for (const Expr &operand : value->operands)
    assumeSmall(operand, isOperand || (!isWide && (computes || value.is(Op::Cast))), region);
}

bool countsIterations(const Expr &value) { return isSteady(value) && !isFixed(value); }

} // namespace

void assumeSizes(Region &region) {
  visit(region.body, [&](const Stmt &statement) {
    if (!statement.is(Kind::For)) return;
    for (const Expr &bound : statement.operands) assumeSmall(bound, false, region);
  });
  for (const Stmt &statement : region.body)
    visitExprs(statement, [&](const Expr &part) {
      const bool limitsCounter =
          isComparison(part->op) && std::ranges::any_of(part->operands, countsIterations);
      const bool narrowSubscript = part.is(Op::Element) && contains(part, [](const Expr &e) {
                                     return e->type.isUnsigned() && e->type.bytes == intType.bytes;
                                   });
      if (!limitsCounter && !narrowSubscript) return;
      for (const Expr &operand : part->operands) assumeSmall(operand, false, region);
    });
}

} // namespace looplift::transforms
