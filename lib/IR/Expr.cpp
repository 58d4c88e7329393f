#include "IR/Expr.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace looplift::ir {
namespace {

constexpr Infix infixes[] = {
    {Op::Or, "||", 2},         {Op::And, "&&", 3},          {Op::BitOr, "|", 4},
    {Op::BitXor, "^", 5},      {Op::BitAnd, "&", 6},        {Op::Equal, "==", 7},
    {Op::NotEqual, "!=", 7},   {Op::Less, "<", 8},          {Op::LessEqual, "<=", 8},
    {Op::Greater, ">", 8},     {Op::GreaterEqual, ">=", 8}, {Op::ShiftLeft, "<<", 9},
    {Op::ShiftRight, ">>", 9}, {Op::Add, "+", 10},          {Op::Subtract, "-", 10},
    {Op::Multiply, "*", 11},   {Op::Divide, "/", 11},       {Op::Remainder, "%", 11}};

long wrap(long value, Type type) {
  if (type == boolType) return value != 0 ? 1 : 0;
  const long spare = 64 - 8 * type.bytes;
  const unsigned long high = static_cast<unsigned long>(value) << spare;
  return type.isUnsigned() ? static_cast<long>(high >> spare) : static_cast<long>(high) >> spare;
}

std::optional<long> fold(Op op, long left, long right, Type type) {
  using Wide = __int128;
  const Wide a = type.isUnsigned() ? Wide{static_cast<unsigned long>(left)} : Wide{left};
  const Wide b = type.isUnsigned() ? Wide{static_cast<unsigned long>(right)} : Wide{right};
  if (b == 0 && (op == Op::Divide || op == Op::Remainder || op == Op::FloorDivide))
    return std::nullopt;
  if ((op == Op::ShiftLeft || op == Op::ShiftRight) && (b < 0 || b > 63)) return std::nullopt;
  switch (op) {
  case Op::Add: return a + b;
  case Op::Subtract: return a - b;
  case Op::Multiply: return static_cast<unsigned long>(left) * static_cast<unsigned long>(right);
  case Op::Divide: return a / b;
  case Op::Remainder: return a % b;
  case Op::FloorDivide: return (a < 0 ? a - b + 1 : a) / b;
  case Op::ShiftLeft: return static_cast<unsigned long>(left) << right;
  case Op::ShiftRight: return a >> right;
  case Op::BitAnd: return a & b;
  case Op::BitOr: return a | b;
  case Op::BitXor: return a ^ b;
  case Op::Less: return a < b;
  case Op::LessEqual: return a <= b;
  case Op::Greater: return a > b;
  case Op::GreaterEqual: return a >= b;
  case Op::Equal: return a == b;
  case Op::NotEqual: return a != b;
  case Op::Min: return std::min(a, b);
  case Op::Max:
    return std::max(a, b);
    // clang-format off
  case Op::Integer: case Op::Real: case Op::Variable: case Op::Element: case Op::Cast:
  case Op::Negate: case Op::Not: case Op::Complement: case Op::And: case Op::Or: case Op::Select:
  case Op::Address: case Op::Call: case Op::RealPart: case Op::ImaginaryPart: case Op::Complex: break;
    // clang-format on
  }
  return std::nullopt;
}

/// The result of an integer operation that one operand decides, or null.
Expr decidedByOperand(Op op, const Expr &left, const Expr &right) {
  const std::optional<long> a = left.constant();
  const std::optional<long> b = right.constant();
  if (op == Op::Add) return a == 0 ? right : b == 0 ? left : Expr();
  if (op == Op::Multiply) return a == 1 || b == 0 ? right : b == 1 || a == 0 ? left : Expr();
  if (op == Op::And) return a == 1 ? right : a == 0 || b == 1 ? left : Expr();
  if (op == Op::Or) return a == 0 ? right : a == 1 || b == 0 ? left : Expr();
  const bool isLeft = (op == Op::Subtract && b == 0) ||
                      ((op == Op::Divide || op == Op::FloorDivide) && b == 1) ||
                      ((op == Op::Min || op == Op::Max) && left == right);
  return isLeft ? left : Expr();
}

/// Every value of `from` survives the conversion.
bool preserves(Type from, Type to) {
  if (from == boolType) return true;
  if (from.isFloating()) return to == from || (to.kind == from.kind && to.bytes > from.bytes);
  return to.isInteger() && to.bytes > from.bytes && (from.isUnsigned() || !to.isUnsigned());
}

Expr converted(const Expr &value, Type type, bool mayWrap) {
  const Type from = value->type;
  if (from == type) return value;
  if (type.isComplex() && !from.isComplex())
    return binary(Op::Complex, cast(value, type.part()), real(0, type.part()));
  if (type.isComplex() && value.is(Op::Complex))
    return binary(Op::Complex, cast(value[0], type.part()), cast(value[1], type.part()));
  if (from.isComplex() && type == boolType) return binary(Op::NotEqual, value, number(0, from));
  if (from.isComplex() && !type.isComplex()) return cast(unary(Op::RealPart, value), type);
  const bool plainReal = type.isReal() && !type.isHalf();
  if (value.is(Op::Integer) && !type.isFloating()) return integer(value->integer, type);
  if (value.is(Op::Integer) && plainReal && std::abs(static_cast<double>(value->integer)) < 1e15 &&
      (!from.isUnsigned() || value->integer >= 0))
    return real(static_cast<double>(value->integer), type);
  if (value.is(Op::Real) && plainReal) return real(value->real, type);
  if (value.is(Op::Cast)) {
    const Type original = value[0]->type;
    const bool keepsLowBits =
        original.isInteger() && from.isInteger() && type.isInteger() && from.bytes >= type.bytes;
    if (keepsLowBits || (preserves(original, from) && (!original.isHalf() || type == original)))
      return converted(value[0], type, mayWrap || value->wraps);
  }
  const bool wraps = mayWrap && from.isInteger() && type.isInteger() &&
                     type.bytes == intType.bytes && !preserves(from, type);
  return Expr({.op = Op::Cast, .type = type, .operands = {value}, .wraps = wraps});
}

} // namespace

Expr::Expr(Node node) {
  node.size = 1;
  for (const Expr &operand : node.operands) node.size += operand->size;
  node_ = std::make_shared<const Node>(std::move(node));
}

const Expr &Expr::operator[](std::size_t operand) const { return node_->operands[operand]; }

bool Expr::is(Op op) const { return node_->op == op; }

bool Expr::is(const Variable *variable) const {
  return is(Op::Variable) && node_->variable == variable;
}

std::optional<long> Expr::constant() const {
  return is(Op::Integer) ? std::optional(node_->integer) : std::nullopt;
}

std::strong_ordering operator<=>(const Expr &left, const Expr &right) {
  if (left.node_ == right.node_) return std::strong_ordering::equal;
  if (!left || !right) return static_cast<bool>(left) <=> static_cast<bool>(right);
  const auto key = [](const Node &node) {
    return std::tuple(node.op, node.variable ? node.variable->id : -1, node.type.kind,
                      node.type.bytes, node.integer, std::bit_cast<long>(node.real),
                      node.field ? node.field->offset : -1, std::string_view(node.function),
                      node.wraps, node.type.isBFloat);
  };
  if (const auto order = key(*left) <=> key(*right); order != 0) return order;
  return std::lexicographical_compare_three_way(left->operands.begin(), left->operands.end(),
                                                right->operands.begin(), right->operands.end());
}

Expr integer(long value, Type type) {
  return Expr({.op = Op::Integer, .type = type, .integer = wrap(value, type)});
}

Expr real(double value, Type type) {
  return Expr({.op = Op::Real,
               .type = type,
               .real = type == floatType ? static_cast<float>(value) : value});
}

Expr boolean(bool value) { return integer(value ? 1 : 0, boolType); }

Expr number(long value, Type type) { return cast(integer(value), type); }

Expr use(Variable *variable) {
  return Expr({.op = Op::Variable, .type = variable->type, .variable = variable});
}

Expr element(Variable *array, std::vector<Expr> subscripts, const Field *field) {
  return Expr({.op = Op::Element,
               .type = field ? field->type : array->type,
               .operands = std::move(subscripts),
               .variable = array,
               .field = field});
}

Expr addressOf(Variable *array) {
  return Expr({.op = Op::Address, .type = longType, .variable = array});
}

Expr cast(const Expr &value, Type type) { return converted(value, type, false); }

Expr convert(const Expr &value, Type type) { return converted(value, type, true); }

Expr unary(Op op, const Expr &operand) {
  if (operand.is(Op::Integer)) {
    const auto bits = static_cast<unsigned long>(operand->integer);
    const unsigned long result = op == Op::Negate ? -bits : op == Op::Not ? bits ^ 1 : ~bits;
    return integer(static_cast<long>(result), operand->type);
  }
  if (op == Op::Negate && operand.is(Op::Real)) return real(-operand->real, operand->type);
  if (op == Op::RealPart || op == Op::ImaginaryPart)
    return operand.is(Op::Complex)
               ? operand[op == Op::RealPart ? 0 : 1]
               : Expr({.op = op, .type = operand->type.part(), .operands = {operand}});
  if (operand.is(op)) return operand[0];
  if (op == Op::Negate && operand.is(Op::Complex))
    return binary(Op::Complex, unary(op, operand[0]), unary(op, operand[1]));
  return Expr({.op = op, .type = operand->type, .operands = {operand}});
}

Expr binary(Op op, const Expr &left, const Expr &right) {
  const Type type = typeOf(op, left->type, right->type);
  if (op == Op::Complex && left.is(Op::RealPart)) {
    const Expr imaginary = unary(Op::ImaginaryPart, left[0]);
    if (right == imaginary) return left[0];
    if (right == unary(Op::Negate, imaginary)) return unary(Op::Complement, left[0]);
  }
  if (left.is(Op::Integer) && right.is(Op::Integer))
    if (const auto value = fold(op, left->integer, right->integer, left->type))
      return integer(*value, type);
  if (!left->type.isFloating())
    if (Expr decided = decidedByOperand(op, left, right)) return decided;
  return Expr({.op = op, .type = type, .operands = {left, right}});
}

Expr select(const Expr &condition, const Expr &ifTrue, const Expr &ifFalse) {
  if (condition.is(Op::Integer)) return condition->integer != 0 ? ifTrue : ifFalse;
  if (ifTrue->type.isInteger() && isComparison(condition->op) && !condition.is(Op::Equal) &&
      !condition.is(Op::NotEqual)) {
    const bool less = condition.is(Op::Less) || condition.is(Op::LessEqual);
    if (condition[0] == ifTrue && condition[1] == ifFalse)
      return binary(less ? Op::Min : Op::Max, ifTrue, ifFalse);
    if (condition[0] == ifFalse && condition[1] == ifTrue)
      return binary(less ? Op::Max : Op::Min, ifTrue, ifFalse);
  }
  return Expr({.op = Op::Select, .type = ifTrue->type, .operands = {condition, ifTrue, ifFalse}});
}

Expr call(std::string function, Type type, std::vector<Expr> arguments) {
  return Expr({.op = Op::Call,
               .type = type,
               .operands = std::move(arguments),
               .function = std::move(function)});
}

Expr withOperands(const Expr &original, std::vector<Expr> operands) {
  if (original.is(Op::Element))
    return element(original->variable, std::move(operands), original->field);
  if (original.is(Op::Call)) return call(original->function, original->type, std::move(operands));
  if (original.is(Op::Cast)) return converted(operands[0], original->type, original->wraps);
  if (operands.size() == 3) return select(operands[0], operands[1], operands[2]);
  if (operands.size() == 2) return binary(original->op, operands[0], operands[1]);
  return operands.empty() ? original : unary(original->op, operands[0]);
}

std::optional<Infix> infixOf(Op op) {
  const auto *found = std::ranges::find(infixes, op, &Infix::op);
  return found == std::end(infixes) ? std::nullopt : std::optional(*found);
}

std::optional<Infix> infixOf(std::string_view symbol) {
  const auto *found = std::ranges::find(infixes, symbol, &Infix::symbol);
  return found == std::end(infixes) ? std::nullopt : std::optional(*found);
}

Type typeOf(Op op, Type left, Type right) {
  if (isComparison(op)) return boolType;
  return op == Op::Complex ? left.complex() : right.isComplex() ? right : left;
}

bool isComparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

Op mirrored(Op comparison) {
  if (comparison == Op::Less || comparison == Op::Greater)
    return comparison == Op::Less ? Op::Greater : Op::Less;
  if (comparison == Op::LessEqual) return Op::GreaterEqual;
  return comparison == Op::GreaterEqual ? Op::LessEqual : comparison;
}

Expr flatIndex(const Expr &element) {
  const std::vector<Expr> &strides = element->variable->strides;
  Expr index = integer(0);
  for (std::size_t axis = 0; axis < strides.size(); ++axis)
    index = index + element[axis] * strides[axis];
  return index;
}

void visit(const Expr &expr, const std::function<void(const Expr &)> &visitor) {
  visitor(expr);
  for (const Expr &operand : expr->operands) visit(operand, visitor);
}

bool contains(const Expr &expr, const std::function<bool(const Expr &)> &test) {
  return test(expr) || std::ranges::any_of(expr->operands, [&](const Expr &operand) {
           return contains(operand, test);
         });
}

bool mentions(const Expr &expr, const Variable *variable) {
  return contains(expr, [&](const Expr &part) { return part->variable == variable; });
}

bool readsMemory(const Expr &expr) {
  return contains(expr, [](const Expr &part) { return part.is(Op::Element); });
}

bool isInvariant(const Expr &expr) {
  return !contains(expr, [](const Expr &part) {
    const Variable *variable = part->variable;
    return variable && variable->kind != Variable::Kind::Counter &&
           (variable->kind != Variable::Kind::Input || variable->assigned);
  });
}

bool isFixed(const Expr &expr) {
  return isInvariant(expr) && !contains(expr, [](const Expr &part) {
           return part->variable && part->variable->kind == Variable::Kind::Counter;
         });
}

Expr rewrite(const Expr &expr, const Rewriter &rewriter) {
  std::vector<Expr> operands;
  bool changed = false;
  for (const Expr &operand : expr->operands) {
    operands.push_back(rewrite(operand, rewriter));
    changed |= &*operands.back() != &*operand;
  }
  return changed ? rewriter(withOperands(expr, std::move(operands))) : rewriter(expr);
}

Rewriter replacing(Expr old, Expr replacement) {
  return [old = std::move(old), replacement = std::move(replacement)](const Expr &expr) {
    return expr == old ? replacement : expr;
  };
}

} // namespace looplift::ir
