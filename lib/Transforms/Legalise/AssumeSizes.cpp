// Analysis cannot see through arithmetic that may wrap. Where subscripts and bounds have some, it
// is done in `long` instead, and the launcher makes sure that this comes to the same.
#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Passes.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

constexpr Type unsignedType{Type::Kind::Unsigned, 4};

/// The low bits of its result depend only on those of its operands.
bool isRingOperation(const Expr &value) {
  if (value.is(Op::Cast)) return value->type.bytes >= 4 && value[0]->type.isInteger();
  return value.is(Op::Add) || value.is(Op::Subtract) || value.is(Op::Multiply) ||
         value.is(Op::Negate) || (value.is(Op::ShiftLeft) && value[1].constant());
}

bool mayWrap(const Expr &value) {
  return value->wraps ||
         (value->type == unsignedType && !value.is(Op::Cast) && isRingOperation(value));
}

/// Equal to the value modulo 2^32. Large unsigned constants stand for negative ones.
Expr inLong(const Expr &value) {
  if (value.constant() && value->type == unsignedType) return toLong(cast(value, intType));
  if (!isRingOperation(value)) return toLong(value);
  if (value.is(Op::Cast)) return inLong(value[0]);
  if (value.is(Op::Negate)) return unary(Op::Negate, inLong(value[0]));
  return binary(value->op, inLong(value[0]), value.is(Op::ShiftLeft) ? value[1] : inLong(value[1]));
}

bool countsIterations(const Expr &value) { return isInvariant(value) && !isFixed(value); }

class Widening {
public:
  explicit Widening(Region &region) : region_(region) {}

  void edit(Block &block, const Nest &nest) {
    for (Stmt &statement : block) {
      for (Expr &operand : statement.operands())
        operand = statement.is<For>() ? simplify(widened(operand, nest, Use::Bound))
                                      : widened(operand, nest, Use::Data);
      for (Block &inner : statement.blocks()) edit(inner, inside(nest, statement, &inner));
    }
  }

private:
  enum class Use { Data, Bound, Subscript };

  Expr widened(const Expr &value, const Nest &nest, Use use) {
    if (use != Use::Data && mayWrap(value) && isInvariant(value))
      if (Expr exact = withoutWrapping(value, nest, use)) return exact;
    if (use == Use::Bound && value.is(Op::Variable) && isFixed(value) && value->type.isUnsigned() &&
        value->type.bytes == longType.bytes)
      region_.assume(binary(Op::LessEqual, value, integer(LONG_MAX, value->type)));
    const bool passesOn = isRingOperation(value) || value.is(Op::Min) || value.is(Op::Max) ||
                          value.is(Op::Select) || value.is(Op::FloorDivide);
    if (value.is(Op::Element))
      use = Use::Subscript;
    else if (isComparison(value->op) && std::ranges::any_of(value->operands, countsIterations))
      use = value[0]->type.isInteger() ? Use::Bound : Use::Data;
    else if (!passesOn || mayWrap(value))
      use = Use::Data;
    std::vector<Expr> operands = value->operands;
    for (Expr &operand : operands) operand = widened(operand, nest, use);
    return operands == value->operands ? value : withOperands(value, std::move(operands));
  }

  /// Null for a hash, a test like `unsigned(i - 1) < n`, or a value whose size is not known.
  Expr withoutWrapping(const Expr &value, const Nest &nest, Use use) {
    constexpr double largestFactor = 1 << 24;
    if (isFixed(value) && value.is(Op::Cast) && !isRingOperation(value[0])) return {};
    const Polynomial exact(inLong(value));
    Expr size = real(0, doubleType);
    bool mayBeNegative = false;
    for (const auto &[monomial, coefficient] : exact.terms()) {
      const double factor = std::abs(static_cast<double>(coefficient));
      if (factor > (monomial.empty() ? INT_MAX : largestFactor)) return {};
      mayBeNegative |= coefficient < 0;
      Expr term = real(factor, doubleType);
      for (const Expr &atom : monomial) {
        const Expr greatest = sizeOf(atom, nest, mayBeNegative);
        if (!greatest) return {};
        term = term == real(1, doubleType) ? greatest : times(term, greatest);
      }
      size = plus(size, term);
    }
    // A subscript that wrapped below zero would lie billions of elements past the others.
    if (mayBeNegative && value->type.isUnsigned() && use != Use::Subscript) return {};
    const double limit = value->type.isUnsigned() && !mayBeNegative ? UINT_MAX : INT_MAX;
    if (size.is(Op::Real) && size->real > limit) return {};
    if (!size.is(Op::Real)) region_.assume(binary(Op::LessEqual, size, real(limit, doubleType)));
    return cast(exact.expr(), value->type);
  }

  /// The greatest magnitude that it has in the nest, as a double.
  static Expr sizeOf(const Expr &atom, const Nest &nest, bool &mayBeNegative) {
    const bool isNatural = atom->type.isUnsigned() && atom->type.bytes < longType.bytes;
    if (isFixed(atom)) {
      mayBeNegative |= !isNatural;
      return isNatural ? cast(atom, doubleType) : magnitude(toLong(atom));
    }
    const Expr least = lowerBound(toLong(atom), nest);
    const Expr greatest = upperBound(toLong(atom), nest);
    if (!least || !greatest) return {};
    if (least.constant() >= 0) return magnitude(greatest);
    mayBeNegative = true;
    return magnitude(simplify(binary(Op::Max, unary(Op::Negate, least), greatest)));
  }

  static Expr magnitude(const Expr &value) {
    const Expr size = cast(value, doubleType);
    return size.is(Op::Real) ? real(std::abs(size->real), doubleType)
                             : call("fabs", doubleType, {size});
  }
  static Expr times(const Expr &a, const Expr &b) {
    return a.is(Op::Real) && b.is(Op::Real) ? real(a->real * b->real, doubleType) : a * b;
  }
  static Expr plus(const Expr &a, const Expr &b) {
    if (a.is(Op::Real) && b.is(Op::Real)) return real(a->real + b->real, doubleType);
    return a == real(0, doubleType) ? b : a + b;
  }

  Region &region_;
};

} // namespace

void assumeSizes(Region &region) { Widening(region).edit(region.body, {}); }

} // namespace looplift::transforms
