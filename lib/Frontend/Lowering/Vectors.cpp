// GCC's vector types, on which SSE intrinsics rest. Each operation is one for each lane.
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

using namespace clang;
using ir::Op;

namespace {

Place laneAt(Place vector, const ir::Expr &lane) {
  vector.inner = vector.inner + ir::toLong(lane);
  vector.inMember = true;
  return vector;
}

QualType laneType(QualType type) { return type->castAs<VectorType>()->getElementType(); }
long laneCount(QualType type) { return type->castAs<VectorType>()->getNumElements(); }

} // namespace

/// A scalar has its value in every lane.
std::function<ir::Expr(long)> Lowering::lanesOf(const clang::Expr &operand) {
  if (const auto *splat = dyn_cast<CastExpr>(&operand);
      splat && splat->getCastKind() == CK_VectorSplat)
    return lanesOf(*splat->getSubExpr());
  const QualType type = operand.getType();
  if (!type->isVectorType())
    return [value = memory_.freeze(number(operand), "each")](long) { return value; };
  return [this, type, vector = memory_.freeze(rvalue(operand).place)](long lane) {
    const Expr value = load(laneAt(vector, ir::integer(lane)), laneType(type), "").number;
    return value->type.bytes < ir::intType.bytes ? ir::cast(value, ir::intType) : value;
  };
}

Lowering::Value Lowering::makeVector(const clang::Expr &expr,
                                     const std::function<Expr(long)> &lane) {
  const QualType type = expr.getType();
  const Place result = addLocal("lanes", &expr, type, true);
  for (long at = 0; at < laneCount(type); ++at)
    store(laneAt(result, ir::integer(at)), laneType(type), {lane(at)});
  return {.place = result};
}

std::optional<Lowering::Value> Lowering::vectorOperator(const BinaryOperator &operation) {
  if (operation.isCommaOp() || operation.getOpcode() == BO_Assign) return std::nullopt;
  if (operation.isLogicalOp() ||
      (operation.isAssignmentOp() && operation.getLHS()->HasSideEffects(context_)))
    unsupported(operation);
  const BinaryOperatorKind kind =
      operation.isAssignmentOp() ? BinaryOperator::getOpForCompoundAssignment(operation.getOpcode())
                                 : operation.getOpcode();
  const auto left = lanesOf(*operation.getLHS());
  const auto right = lanesOf(*operation.getRHS());
  Value result = makeVector(operation, [&](long lane) {
    Expr first = left(lane);
    // Lanes wrap around.
    if (first->type.isInteger() && llvm::is_contained({BO_Add, BO_Sub, BO_Mul, BO_Shl}, kind))
      first = ir::convert(first, {ir::Type::Kind::Unsigned, first->type.bytes});
    const Expr value = arithmetic(kind, first, right(lane));
    return operation.isComparisonOp() ? ir::select(value, ir::integer(-1), ir::integer(0)) : value;
  });
  if (operation.isAssignmentOp())
    copy(lvalue(*operation.getLHS()), result.place, operation.getType());
  return result;
}

std::optional<Lowering::Value> Lowering::elementwise(const CallExpr &call, StringRef name) {
  if (!name.consume_front("elementwise_")) return std::nullopt;
  std::vector<std::function<Expr(long)>> operands;
  for (const clang::Expr *argument : call.arguments()) operands.push_back(lanesOf(*argument));
  const auto lane = [&](long at) {
    std::vector<Expr> values;
    llvm::transform(operands, std::back_inserter(values),
                    [at](const auto &each) { return each(at); });
    const ir::Type type = values.front()->type;
    if (type.isInteger() && (name == "min" || name == "max"))
      return ir::select(ir::binary(name == "min" ? Op::Less : Op::Greater, values[0], values[1]),
                        values[0], values[1]);
    if (!type.isReal() || !llvm::is_contained({"sqrt", "fma", "floor", "ceil", "trunc"}, name))
      unsupported(call);
    return ir::call(name.str() + (type == ir::floatType ? "f" : ""), type, values);
  };
  return call.getType()->isVectorType() ? makeVector(call, lane) : Value{lane(0)};
}

/// Nothing for what means the same as it does for a struct.
std::optional<Lowering::Value> Lowering::evaluateVector(const clang::Expr &expr) {
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(&expr);
      subscript && subscript->getBase()->getType()->isVectorType()) {
    const Place vector = memory_.freeze(evaluate(*subscript->getBase()).place);
    const Place lane = laneAt(vector, number(*subscript->getIdx()));
    return expr.isPRValue() ? load(lane, expr.getType(), "") : Value{.place = lane};
  }
  const QualType type = expr.getType();
  if (type.isNull() || !type->isVectorType()) return std::nullopt;
  if (type->isExtVectorType() || !layoutOf(type).complete) unsupported(expr);
  if (const auto *operation = dyn_cast<BinaryOperator>(&expr)) return vectorOperator(*operation);
  if (const auto *choice = dyn_cast<AbstractConditionalOperator>(&expr);
      choice && choice->getCond()->getType()->isVectorType())
    unsupported(expr);
  if (const auto *operation = dyn_cast<UnaryOperator>(&expr);
      operation && operation->getOpcode() != UO_Deref) {
    if (operation->getOpcode() != UO_Minus && operation->getOpcode() != UO_Not) unsupported(expr);
    const auto operand = lanesOf(*operation->getSubExpr());
    return makeVector(expr, [&](long lane) {
      return ir::unary(operation->getOpcode() == UO_Minus ? Op::Negate : Op::Complement,
                       operand(lane));
    });
  }
  if (const auto *list = dyn_cast<InitListExpr>(&expr);
      list && (list->getNumInits() == 0 || !list->getInit(0)->getType()->isVectorType()))
    return makeVector(expr, [&](long lane) {
      return lane < list->getNumInits() ? number(*list->getInit(lane)) : ir::integer(0);
    });
  if (const auto *shuffle = dyn_cast<ShuffleVectorExpr>(&expr);
      shuffle && shuffle->getNumSubExprs() > 2) {
    const std::array halves = {lanesOf(*shuffle->getExpr(0)), lanesOf(*shuffle->getExpr(1))};
    const long count = laneCount(shuffle->getExpr(0)->getType());
    return makeVector(expr, [&](long lane) {
      const long from = std::max(shuffle->getShuffleMaskIdx(lane).getExtValue(), 0L);
      return halves[from / count](from % count);
    });
  }
  if (const auto *conversion = dyn_cast<ConvertVectorExpr>(&expr))
    return makeVector(expr, lanesOf(*conversion->getSrcExpr()));
  const auto *cast = dyn_cast<CastExpr>(&expr);
  if (cast && cast->getCastKind() == CK_VectorSplat)
    return makeVector(expr, lanesOf(*cast->getSubExpr()));
  if (!cast || cast->getCastKind() != CK_BitCast || !cast->getSubExpr()->getType()->isVectorType())
    return std::nullopt;
  return Value{.place = memory_.reinterpret(rvalue(*cast->getSubExpr()).place, layoutOf(type))};
}

} // namespace looplift::frontend
