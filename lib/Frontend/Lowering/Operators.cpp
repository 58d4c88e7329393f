// Unary, binary and conditional operators.
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

using namespace clang;
using ir::Op;

namespace {

/// The value in terms of what is outside the block, if the block only names values. Else null.
ir::Expr foldNames(const ir::Block &block, ir::Expr value) {
  constexpr long largestFolded = 400;
  const ir::Effects effects(block);
  for (const ir::Stmt &statement : llvm::reverse(block)) {
    const auto *store = statement.as<ir::Store>();
    if (!store && !statement.is<ir::Declare>()) return {};
    ir::Variable *variable = store ? store->target->variable : statement.to<ir::Declare>().variable;
    if (variable->isArray() || !effects.declared.contains(variable)) return {};
    if (!statement.operands().empty())
      value = ir::rewrite(value, ir::replacing(ir::use(variable), statement.operands().back()));
    if (value->size > largestFolded) return {};
  }
  return effects.leavesAlone(value) ? value : ir::Expr();
}

ir::Expr wrapping(Op op, const ir::Expr &left, const ir::Expr &right) {
  const ir::Type bits{ir::Type::Kind::Unsigned, left->type.bytes};
  return ir::convert(ir::binary(op, ir::convert(left, bits),
                                op == Op::ShiftLeft ? right : ir::convert(right, bits)),
                     left->type);
}

} // namespace

Lowering::Value Lowering::evaluateUnary(const UnaryOperator &operation) {
  const clang::Expr &operand = *operation.getSubExpr();
  switch (operation.getOpcode()) {
  case UO_Deref: {
    Place place = pointer(operand);
    place.alone = true;
    return {.place = place};
  }
  case UO_AddrOf: return {.place = lvalue(operand)};
  case UO_Real:
  case UO_Imag: return partOf(operation);
  case UO_Plus: return rvalue(operand);
  case UO_Minus: {
    const ir::Type type = numberType(operation.getType());
    return {overflowWraps(type) ? wrapping(Op::Subtract, ir::number(0, type), number(operand))
                                : ir::unary(Op::Negate, number(operand))};
  }
  case UO_Not: numberType(operation.getType()); return {ir::unary(Op::Complement, number(operand))};
  case UO_LNot:
    return {ir::cast(ir::unary(Op::Not, condition(operand)), numberType(operation.getType()))};
  default:
    if (!operation.isIncrementDecrementOp()) unsupported(operation);
    return increment(operation);
  }
}

Lowering::Value Lowering::increment(const UnaryOperator &operation) {
  const QualType type = operation.getSubExpr()->getType();
  const Place place = memory_.freeze(lvalue(*operation.getSubExpr()));
  const Value current = load(place, type, "");
  Value old;
  if (operation.isPostfix())
    old = current.number ? Value{memory_.freeze(current.number, "old")}
                         : Value{.place = memory_.freeze(current.place)};
  if (current.number) {
    const ir::Type promoted = current.number->type.bytes < 4 ? ir::intType : current.number->type;
    store(place, type,
          {arithmetic(operation.isIncrementOp() ? BO_Add : BO_Sub,
                      ir::cast(current.number, promoted), ir::number(1, promoted))});
  } else {
    const Expr step = ir::integer(operation.isIncrementOp() ? 1 : -1);
    store(place, type, {.place = advance(current.place, step, type->getPointeeType())});
  }
  if (operation.isPostfix()) return old;
  return operation.isGLValue() ? Value{.place = place} : load(place, type, "");
}

ir::Expr Lowering::arithmetic(BinaryOperatorKind kind, const Expr &left, const Expr &right) {
  static const std::map<BinaryOperatorKind, Op> operations = {
      {BO_Mul, Op::Multiply},   {BO_Div, Op::Divide},      {BO_Rem, Op::Remainder},
      {BO_Add, Op::Add},        {BO_Sub, Op::Subtract},    {BO_Shl, Op::ShiftLeft},
      {BO_Shr, Op::ShiftRight}, {BO_LT, Op::Less},         {BO_GT, Op::Greater},
      {BO_LE, Op::LessEqual},   {BO_GE, Op::GreaterEqual}, {BO_EQ, Op::Equal},
      {BO_NE, Op::NotEqual},    {BO_And, Op::BitAnd},      {BO_Xor, Op::BitXor},
      {BO_Or, Op::BitOr}};
  if (!left || !right || !operations.contains(kind))
    memory_.refuse("unsupported-code", "kernels do not support this operator");
  const Op op = operations.at(kind);
  if (left->type.isComplex() || right->type.isComplex()) return complexArithmetic(op, left, right);
  const Expr second = BinaryOperator::isShiftOp(kind) ? right : ir::convert(right, left->type);
  const bool mayOverflow = llvm::is_contained({BO_Add, BO_Sub, BO_Mul, BO_Shl}, kind);
  return mayOverflow && overflowWraps(left->type) ? wrapping(op, left, second)
                                                  : ir::binary(op, left, second);
}

/// As under -fwrapv, which nvcc lacks.
bool Lowering::overflowWraps(ir::Type type) const {
  return type.kind == ir::Type::Kind::Signed && context_.getLangOpts().isSignedOverflowDefined();
}

Lowering::Value Lowering::evaluateBinary(const BinaryOperator &operation) {
  const clang::Expr &left = *operation.getLHS();
  const clang::Expr &right = *operation.getRHS();
  if (operation.isAssignmentOp()) return assignment(operation);
  if (operation.isCommaOp()) {
    discarded_ = &enter(left);
    evaluate(left);
    return evaluate(right);
  }
  if (operation.isLogicalOp()) {
    const bool both = operation.getOpcode() == BO_LAnd;
    const Expr first = condition(left);
    Expr result = choose(
        both ? first : ir::unary(Op::Not, first), [&] { return condition(right); },
        [&] { return ir::boolean(!both); }, ir::boolType);
    if (result.is(Op::Select) && result[2] == ir::boolean(!both))
      result = both ? ir::binary(Op::And, result[0], result[1])
                    : ir::binary(Op::Or, ir::unary(Op::Not, result[0]), result[1]);
    return {ir::cast(result, numberType(operation.getType()))};
  }
  if (left.getType()->isPointerType() || right.getType()->isPointerType() ||
      left.getType()->isNullPtrType())
    return pointerOperation(operation);
  numberType(left.getType());
  const Expr first = number(left);
  const Expr result = arithmetic(operation.getOpcode(), first, number(right));
  return {ir::cast(result, numberType(operation.getType()))};
}

Lowering::Value Lowering::pointerOperation(const BinaryOperator &operation) {
  Value left = rvalue(*operation.getLHS());
  if (memory_.isByAddress(left.place) && operation.getRHS()->HasSideEffects(context_))
    left.place = memory_.freeze(left.place);
  const Value right = rvalue(*operation.getRHS());
  const QualType pointee =
      (left.number ? operation.getRHS() : operation.getLHS())->getType()->getPointeeType();
  if (left.number) return {.place = advance(right.place, left.number, pointee)};
  if (right.number) {
    const Expr count = ir::toLong(right.number);
    const bool backwards = operation.getOpcode() == BO_Sub;
    return {.place =
                advance(left.place, backwards ? ir::unary(Op::Negate, count) : count, pointee)};
  }
  const auto isNull = [](const Place &place) { return !place.object && !place.unknown; };
  Expr result;
  if (operation.isEqualityOp() && (isNull(left.place) || isNull(right.place))) {
    result = memory_.isNotNull(isNull(left.place) ? right.place : left.place);
    if (operation.getOpcode() == BO_EQ) result = ir::unary(Op::Not, result);
  } else if (operation.isComparisonOp() && memory_.isGeneral() &&
             (left.place.object != right.place.object || memory_.isByAddress(left.place))) {
    result = arithmetic(operation.getOpcode(), memory_.addressOf(left.place),
                        memory_.addressOf(right.place));
  } else {
    const Expr difference = memory_.difference(left.place, right.place, layoutOf(pointee));
    result = operation.isComparisonOp()
                 ? arithmetic(operation.getOpcode(), difference, ir::integer(0))
                 : ir::binary(Op::Divide, difference, elementsIn(pointee));
  }
  return {ir::cast(result, numberType(operation.getType()))};
}

Lowering::Value Lowering::assignment(const BinaryOperator &operation) {
  const QualType type = operation.getLHS()->getType();
  if (assignChoice(*operation.getLHS(), *operation.getRHS()))
    return {.place = lvalue(*operation.getLHS())};
  Value value = rvalue(*operation.getRHS());
  if (value.number && operation.getLHS()->HasSideEffects(context_))
    value.number = memory_.freeze(value.number, "value");
  if (memory_.isByAddress(value.place)) value.place = memory_.freeze(value.place);
  Place place = lvalue(*operation.getLHS());
  // The store may change what its own subscript reads, and the result is read after it.
  if (ir::readsMemory(place.index)) place = memory_.freeze(place);
  if (const auto *compound = dyn_cast<CompoundAssignOperator>(&operation)) {
    const auto kind = BinaryOperator::getOpForCompoundAssignment(operation.getOpcode());
    const Value old = load(place, type, "");
    if (old.number) {
      const ir::Type computed = numberType(compound->getComputationLHSType());
      value = {arithmetic(
          kind, ir::convert(old.number, old.number->type.isComplex() ? computed : computed.part()),
          value.number)};
    } else {
      const Expr count = ir::toLong(value.number);
      value = {.place = advance(old.place, kind == BO_Sub ? ir::unary(Op::Negate, count) : count,
                                type->getPointeeType())};
    }
  }
  at(operation.getBeginLoc());
  store(place, type, value);
  return operation.isGLValue() ? Value{.place = place} : load(place, type, "");
}

Place Lowering::choosePlace(const AbstractConditionalOperator &operation, const Expr &test) {
  if (test.constant())
    return lvalue(test->integer != 0 ? *operation.getTrueExpr() : *operation.getFalseExpr());
  return memory_.at(choose(
      test, [&] { return memory_.addressOf(lvalue(*operation.getTrueExpr())); },
      [&] { return memory_.addressOf(lvalue(*operation.getFalseExpr())); }, ir::longType));
}

Lowering::Value Lowering::evaluateConditional(const AbstractConditionalOperator &operation) {
  if (const auto *shortened = dyn_cast<BinaryConditionalOperator>(&operation)) {
    const Value common = evaluate(*shortened->getCommon());
    opaqueValues_[shortened->getOpaqueValue()] = common.number
                                                     ? Value{memory_.freeze(common.number, "first")}
                                                     : Value{.place = memory_.freeze(common.place)};
  }
  const auto chosen = chosenArms_.find(&operation);
  const Expr test =
      chosen != chosenArms_.end() ? ir::boolean(chosen->second) : condition(*operation.getCond());
  const clang::Expr &ifTrue = *operation.getTrueExpr();
  const clang::Expr &ifFalse = *operation.getFalseExpr();
  const QualType type = operation.getType();
  if (test.constant()) return evaluate(test->integer != 0 ? ifTrue : ifFalse);
  if (!type->isVoidType() && (ifTrue.getType()->isVoidType() || ifFalse.getType()->isVoidType())) {
    const bool throwsIfTrue = ifTrue.getType()->isVoidType();
    memory_.emit(ir::branch(throwsIfTrue ? test : ir::unary(Op::Not, test),
                            arm([&] { evaluate(throwsIfTrue ? ifTrue : ifFalse); }), {}, here()));
    return evaluate(throwsIfTrue ? ifFalse : ifTrue);
  }
  if (layouts_.numberType(type))
    return {choose(
        test, [&] { return number(ifTrue); }, [&] { return number(ifFalse); }, numberType(type))};
  const bool mayCopy =
      type->isPointerType() ||
      (type.isConstQualified() && type.isTriviallyCopyableType(context_) && !type->isArrayType());
  if (operation.isGLValue() && !mayCopy) {
    if (!memory_.isGeneral()) unsupported(operation);
    return {.place = choosePlace(operation, test)};
  }

  const bool isVoid = type->isVoidType();
  const Place result = isVoid ? Place{} : addLocal("chosen", &operation, type, true);
  const Object *pointee = nullptr;
  const auto lowerArm = [&](const clang::Expr &expr) {
    return arm([&] {
      if (isVoid) discarded_ = &enter(expr);
      const Value value = isVoid ? evaluate(expr) : rvalue(expr);
      if (const Object *other = std::exchange(pointee, value.place.object);
          type->isPointerType() && other && pointee && other != pointee && !memory_.isGeneral())
        memory_.note("two arrays " + keyOf(&operation));
      if (!isVoid) store(result, type, value);
    });
  };
  ir::Block first = lowerArm(ifTrue);
  memory_.emit(ir::branch(test, std::move(first), lowerArm(ifFalse), here()));
  if (isVoid) return {};
  return operation.isGLValue() ? Value{.place = result} : load(result, type, "");
}

ir::Expr Lowering::choose(const Expr &condition, const std::function<Expr()> &ifTrue,
                          const std::function<Expr()> &ifFalse, ir::Type type) {
  if (condition.constant()) return condition->integer != 0 ? ifTrue() : ifFalse();
  // An arm that needs the host has no value.
  Expr yes = ir::number(0, type);
  Expr no = yes;
  ir::Block first = arm([&] { yes = fullValue(ifTrue); });
  ir::Block second = arm([&] { no = fullValue(ifFalse); });

  const Expr foldedYes = foldNames(first, yes);
  const Expr foldedNo = foldNames(second, no);
  if (foldedYes && foldedNo) return ir::select(condition, foldedYes, foldedNo);
  ir::Variable *result = region_->addScalar("chosen", yes->type);
  first.push_back(ir::assign(ir::use(result), yes, here()));
  second.push_back(ir::assign(ir::use(result), no, here()));
  memory_.emit(ir::declare(result, {}, here()));
  memory_.emit(ir::branch(condition, std::move(first), std::move(second), here()));
  return ir::use(result);
}

/// Null if the evaluation has effects, which are then dropped.
ir::Expr Lowering::withoutStatements(const std::function<Expr()> &evaluation) {
  Expr value;
  const ir::Block block = nested([&] { value = evaluation(); });
  return value ? foldNames(block, value) : value;
}

} // namespace looplift::frontend
