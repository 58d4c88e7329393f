// Under a reduction clause, the body sees a copy that starts as the identity. That makes no
// difference to a body that only updates the variable by the clause's operator.
#include "Analysis/Updates.h"
#include "Transforms/Utils/Passes.h"

#include <limits>

namespace looplift::transforms {

using namespace ir;

namespace {

Expr extremeOf(Type type, bool greatest) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (type.isReal()) return real(greatest ? infinity : -infinity, type);
  const long lowest = type.kind == Type::Kind::Signed ? -(1L << (8 * type.bytes - 2)) * 2 : 0;
  return integer(greatest ? ~lowest : lowest, type);
}

Expr identityOf(Combine combine, Type type) {
  if (combine == Combine::Min || combine == Combine::Max)
    return extremeOf(type, combine == Combine::Min);
  if (combine == Combine::BitAnd) return number(-1, type);
  return number(combine == Combine::Product || combine == Combine::And ? 1 : 0, type);
}

Expr combined(Combine combine, const Expr &earlier, const Expr &copy) {
  static const std::map<Combine, Op> operations = {
      {Combine::Sum, Op::Add},     {Combine::Product, Op::Multiply}, {Combine::BitAnd, Op::BitAnd},
      {Combine::BitOr, Op::BitOr}, {Combine::BitXor, Op::BitXor},    {Combine::And, Op::And},
      {Combine::Or, Op::Or},       {Combine::Min, Op::Less},         {Combine::Max, Op::Greater}};
  const Op op = operations.at(combine);
  if (isComparison(op)) return select(binary(op, copy, earlier), copy, earlier);
  const Type type = op == Op::And || op == Op::Or ? boolType
                    : copy->type.bytes < 4        ? intType
                                                  : copy->type;
  return convert(binary(op, cast(earlier, type), cast(copy, type)), copy->type);
}

void makeCopies(Block &block, const Variables &copied, Region &region) {
  Block result;
  for (Stmt &statement : block) {
    Variables inner = copied;
    Block after;
    const auto *loop = statement.as<For>();
    for (const Reduction &reduction : loop ? loop->reductions : Reductions()) {
      Variable *variable = reduction.variable;
      if (!reduction.binding || variable->isArray() || !inner.insert(variable).second ||
          analysis::onlyReduces(loop->body, reduction))
        continue;
      Variable *earlier = region.addScalar(variable->name + "_before", variable->type);
      variable->assigned = true;
      const Location &place = statement.location;
      result.push_back(declare(earlier, use(variable), place));
      result.push_back(assign(use(variable), identityOf(reduction.combine, variable->type), place));
      after.push_back(
          assign(use(variable), combined(reduction.combine, use(earlier), use(variable)), place));
    }
    for (Block &part : statement.blocks()) makeCopies(part, inner, region);
    result.push_back(std::move(statement));
    append(result, std::move(after));
  }
  block = std::move(result);
}

} // namespace

void copyReductions(Region &region) {
  if (!contains<For>(region.body, [](const For &loop) { return !loop.reductions.empty(); })) return;
  propagate(region);
  makeCopies(region.body, {}, region);
}

} // namespace looplift::transforms
