// GCC's atomic builtins, on which std::atomic and <stdatomic.h> are built.
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

using namespace clang;
using ir::Op;

ir::Expr Lowering::updateAtomically(const Place &place, ir::Type type, bool acquires,
                                    const std::function<Expr(const Expr &)> &update) {
  const Expr target = memory_.target(place, {.type = type, .bytes = type.bytes});
  if (!target->variable)
    memory_.refuse("unsupported-type", "it changes part of a complex number atomically");
  memory_.keepInMemory(target->variable);
  target->variable->assigned = true;
  ir::Variable *old = region_->addScalar("old", type);
  ir::Declare capture = ir::declare(old, target, here());
  ir::Store store = ir::assign(target, ir::convert(update(target), type), here());
  capture.captures = store.atomic =
      target.is(Op::Element) && target->variable->kind != ir::Variable::Kind::Private;
  capture.acquires = capture.captures && acquires;
  memory_.emit(capture);
  memory_.emit(store);
  return memory_.freeze(ir::use(old), "old");
}

/// The name has no prefix, and the operands are those between the pointer and the memory orders.
Lowering::Value Lowering::atomicBuiltin(StringRef name, const clang::Expr &whole,
                                        const clang::Expr &address, Arguments operands,
                                        bool acquires) {
  QualType stored = address.IgnoreParenImpCasts()->getType();
  stored = stored->isPointerType() ? stored->getPointeeType() : address.getType()->getPointeeType();
  stored = stored.getAtomicUnqualifiedType();
  const bool isPointer = stored->isPointerType();
  const ir::Type type = isPointer ? ir::longType : numberType(stored);
  const auto fromValue = [&](const Value &value) {
    return memory_.freeze(
        ir::convert(value.number ? value.number : memory_.addressOf(value.place), type), "operand");
  };
  const auto toValue = [&](const Expr &value) {
    return isPointer ? Value{.place = memory_.at(value)} : Value{value};
  };
  const auto operand = [&](std::size_t index) { return fromValue(rvalue(*operands[index])); };
  const auto pointee = [&](const Place &place) { return fromValue(load(place, stored, "")); };
  Place place = memory_.freeze(pointer(address));
  place.alone = true;
  if (isPointer) place = memory_.at(memory_.addressOf(place));
  const auto apply = [&](const std::function<Expr(const Expr &)> &update) {
    return updateAtomically(place, type, acquires, update);
  };
  const auto exchange = [&](const Expr &value) {
    return apply([&](const Expr &) { return value; });
  };
  // These take their values through pointers.
  const bool isIndirect = name.consume_front("indirect_");

  if (name == "load") {
    ++observations_;
    const Value value = toValue(apply([](const Expr &old) { return old; }));
    if (isIndirect) store(pointer(*operands[0]), stored, value);
    return value;
  }
  if (name == "lock_release") return toValue(exchange(ir::number(0, type)));
  if (llvm::is_contained({"store", "exchange", "lock_test_and_set"}, name)) {
    retries_ += name == "store" ? 0 : 1;
    const Value old = toValue(exchange(isIndirect ? pointee(pointer(*operands[0])) : operand(0)));
    if (isIndirect && name == "exchange") store(pointer(*operands[1]), stored, old);
    return old;
  }
  if (name.contains("compare")) {
    if (type.isFloating()) unsupported(whole);
    ++retries_;
    const bool reportsOld = name.starts_with("compare_exchange");
    const Place held = reportsOld ? memory_.freeze(pointer(*operands[0])) : Place{};
    const Expr expected = reportsOld ? pointee(held) : operand(0);
    const Expr desired = isIndirect ? pointee(pointer(*operands[1])) : operand(1);
    const Expr old = apply([&](const Expr &now) {
      return ir::select(ir::binary(Op::Equal, now, expected), desired, now);
    });
    if (name.starts_with("val_")) return toValue(old);
    const Expr succeeds = ir::binary(Op::Equal, old, expected);
    if (reportsOld)
      memory_.emit(ir::branch(ir::unary(Op::Not, succeeds),
                              nested([&] { store(held, stored, toValue(old)); }), {}, here()));
    return {ir::cast(succeeds, numberType(whole.getType()))};
  }

  static const std::map<StringRef, Op> operations = {{"add", Op::Add},
                                                     {"sub", Op::Subtract},
                                                     {"and", Op::BitAnd},
                                                     {"or", Op::BitOr},
                                                     {"xor", Op::BitXor}};
  const bool givesOld = name.consume_front("fetch_and_") || name.consume_front("fetch_");
  if (!givesOld && !name.consume_back("_and_fetch")) name.consume_back("_fetch");
  if (!operations.contains(name) || isPointer) unsupported(whole);
  const Expr term = operand(0);
  if (term.constant() == 0) ++observations_;
  // Atomic arithmetic wraps.
  const ir::Type wide = type.isFloating() ? type
                                          : ir::Type{ir::Type::Kind::Unsigned,
                                                     std::max(type.bytes, ir::intType.bytes)};
  const auto update = [&](const Expr &old) {
    return ir::convert(
        ir::binary(operations.at(name), ir::convert(old, wide), ir::convert(term, wide)), type);
  };
  const Expr old = apply(update);
  return {givesOld ? old : update(old)};
}

Lowering::Value Lowering::evaluateAtomic(const AtomicExpr &expr) {
  StringRef name = expr.getOpAsString();
  const bool isGnu = name.consume_front("__atomic_");
  if ((!isGnu && !name.consume_front("__c11_atomic_")) || name == "init") unsupported(expr);
  const bool isIndirect =
      isGnu && llvm::is_contained({"load", "store", "exchange", "compare_exchange"}, name);
  name.consume_back("_n");
  std::vector<const clang::Expr *> operands;
  if (expr.getNumSubExprs() > 2) operands.push_back(expr.getVal1());
  if (expr.getNumSubExprs() > 3) operands.push_back(expr.getVal2());
  const Expr order = constant(*expr.getOrder());
  return atomicBuiltin((isIndirect ? "indirect_" : "") + name.str(), expr, *expr.getPtr(), operands,
                       !order || order.constant() != 0);
}

} // namespace looplift::frontend
