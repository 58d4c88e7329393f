#include "IR/Fields.h"

namespace looplift::ir {

AnyStmt::AnyStmt(const Stmt &statement) {
  dispatch(statement, [&]<class T>(const T &node) { *this = AnyStmt(T(node)); });
}

AnyStmt::AnyStmt(Stmt &&statement) {
  dispatch(statement, [&]<class T>(T &node) {
    node_ = {new T(std::move(node)), [](Stmt *owned) { delete static_cast<T *>(owned); }};
  });
}

Refs<Expr> Stmt::operands() {
  Refs<Expr> found;
  const auto add = [&](Expr &operand) {
    if (operand) found.emplace_back(operand);
  };
  forEachField(*this, add, [&](Written written) { add(written.place); });
  return found;
}

Refs<const Expr> Stmt::operands() const {
  const Refs<Expr> found = const_cast<Stmt *>(this)->operands();
  return {found.begin(), found.end()};
}

Refs<Block> Stmt::blocks() {
  Refs<Block> found;
  forEachField(*this, [&](Block &block) { found.emplace_back(block); });
  return found;
}

Refs<const Block> Stmt::blocks() const {
  Refs<const Block> found;
  forEachField(*this, [&](Block &block) { found.emplace_back(block); });
  return found;
}

const Expr *Stmt::place() const {
  const Expr *found = nullptr;
  forEachField(*this, [&](Written written) { found = &written.place; });
  return found;
}

std::vector<Variable *> Stmt::bound() const {
  std::vector<Variable *> found;
  forEachField(*this, [&](Declared declared) {
    if (declared.variable && declared.isForOwnBlocks) found.push_back(declared.variable);
  });
  return found;
}

Expr Update::value() const {
  static const std::map<Combine, Op> operations = {{Combine::Sum, Op::Add},
                                                   {Combine::Product, Op::Multiply},
                                                   {Combine::BitAnd, Op::BitAnd},
                                                   {Combine::BitOr, Op::BitOr},
                                                   {Combine::BitXor, Op::BitXor}};
  // The source may have let it wrap.
  const Type wide = term->type.isInteger()
                        ? Type{Type::Kind::Unsigned, std::max(term->type.bytes, intType.bytes)}
                        : term->type;
  return convert(binary(operations.at(combine), convert(target, wide), convert(term, wide)),
                 term->type);
}

Declare declare(Variable *variable, Expr value, Location location) {
  return {std::move(location), variable, std::move(value)};
}

Store assign(Expr target, Expr value, Location location) {
  return {std::move(location), std::move(target), std::move(value)};
}

If branch(Expr condition, Block body, Block otherwise, Location location) {
  return {std::move(location), std::move(condition), std::move(body), std::move(otherwise)};
}

For forLoop(Axis axis, Block body, Location location) {
  For loop{std::move(location)};
  static_cast<Axis &>(loop) = std::move(axis);
  loop.body = std::move(body);
  return loop;
}

} // namespace looplift::ir
