#include "Transforms/Sweeps/Quotients.h"

#include <cmath>

namespace looplift::transforms {

using namespace ir;

void shareReciprocals(Block &step, const Region &region) {
  if (region.keepsOrder) return;
  const auto isSlow = [](const Expr &part) {
    int exponent = 0;
    return part.is(Op::Divide) && part->type == doubleType &&
           !(part[1].is(Op::Real) && std::abs(std::frexp(part[1]->real, &exponent)) == 0.5);
  };
  std::map<Expr, int> uses;
  for (const Stmt &statement : step)
    visitExprs(statement, [&](const Expr &part) {
      if (isSlow(part)) uses[part[1]] += isInvariant(part[1]) ? 2 : 1;
    });
  // The compiler works out equal calls once, and fixed ones ahead of the loop.
  rewrite(step, [&](const Expr &part) {
    if (!isSlow(part) || uses[part[1]] < 2) return part;
    const Expr inverse = part[1].is(Op::Real) ? real(1 / part[1]->real, doubleType)
                                              : call("looplift::reciprocal", doubleType, {part[1]});
    return call("looplift::divided", doubleType, {part[0], part[1], inverse});
  });
}

Variable *flagDoubtfulQuotients(Block &step, Region &region) {
  Variable *flag = nullptr;
  rebuild(step, [&](AnyStmt &statement, Block &result) {
    for (Expr &operand : statement->operands())
      operand = rewrite(operand, [&](const Expr &part) {
        if (!part.is(Op::Call) || part->function != "looplift::divided") return part;
        if (!flag) flag = region.addScalar("is_exact", boolType);
        const Expr isExact = call("looplift::areModerate", boolType, {part[0], part[1]});
        result.push_back(
            assign(use(flag), select(isExact, use(flag), boolean(false)), statement->location));
        return call("looplift::quickQuotient", doubleType, part->operands);
      });
    result.push_back(std::move(statement));
  });
  return flag;
}

} // namespace looplift::transforms
