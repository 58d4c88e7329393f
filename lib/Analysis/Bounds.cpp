#include "Analysis/Bounds.h"

#include "Analysis/Polynomial.h"

#include <algorithm>

namespace looplift::analysis {

using namespace ir;

namespace {

bool isRemainder(const Expr &expr) {
  const Expr &bare = expr.is(Op::Cast) && expr[0]->type.isInteger() ? expr[0] : expr;
  return bare.is(Op::Remainder) || bare.is(Op::BitAnd);
}

/// Replaces `2 * floorDiv(x, 2)` by a bound of it, if `x` holds a remainder that may then cancel.
Polynomial withoutRounding(const Polynomial &polynomial, bool upper) {
  Polynomial result;
  for (const auto &[monomial, coefficient] : polynomial.terms()) {
    const Expr term = product(monomial);
    const long divisor = term.is(Op::FloorDivide) ? term[1].constant().value_or(0) : 0;
    if (divisor > 0 && coefficient % divisor == 0 && !isFixed(term) &&
        contains(term, isRemainder)) {
      const Polynomial lost(upper == (coefficient > 0) ? 0 : divisor - 1);
      result = result + (Polynomial(term[0]) - lost) * Polynomial(coefficient / divisor);
    } else {
      result.add(monomial, coefficient);
    }
  }
  return result;
}

class Bounder {
public:
  Bounder(const Nest &nest, const IsParameter &isParameter)
      : nest_(nest), isParameter_(isParameter) {
    for (const Level &level : nest)
      if (level.counter) counters_.push_back(level.counter);
  }

  Expr bound(const Expr &value, bool upper) {
    constexpr int mostSteps = 2000;
    if (++steps_ > mostSteps) return {};
    const Polynomial polynomial = withoutRounding(Polynomial(value), upper);
    Variable *innermost = innermostIn(polynomial.expr());
    const bool defers = innermost && polynomial.coefficientOf(innermost).value_or(0) != 0;
    Polynomial linear;
    for (const auto &[monomial, coefficient] : polynomial.terms()) {
      Expr term = product(monomial);
      // The limits of an inner counter may cancel a remainder, as in a red-black sweep.
      if (!isParameter_(term) && !isCounter(monomial) && !(defers && isRemainder(term))) {
        term =
            monomial.size() == 1 ? boundAtom(monomial.front(), upper == (coefficient > 0)) : Expr();
        if (!term) return {};
      }
      linear = linear + Polynomial(term) * Polynomial(coefficient);
    }
    Variable *counter = innermostIn(linear.expr());
    if (!counter) return linear.expr();
    // Each limit of the counter gives a bound, and the tightest is kept.
    const bool wantsGreatest = upper == (linear.coefficientOf(counter) > 0);
    Expr tightest;
    const Limits &limits = limitsOf(counter);
    for (const Expr &limit : wantsGreatest ? limits.greatest : limits.least) {
      const Polynomial shift = (Polynomial(limit) - Polynomial(use(counter))) *
                               Polynomial(*linear.coefficientOf(counter));
      const Expr found = bound((linear + shift).expr(), upper);
      if (found)
        tightest = tightest ? simplify(binary(upper ? Op::Min : Op::Max, tightest, found)) : found;
    }
    return tightest;
  }

private:
  bool isCounter(const Monomial &monomial) const {
    return monomial.size() == 1 &&
           std::ranges::any_of(counters_, [&](Variable *c) { return monomial.front().is(c); });
  }

  Variable *innermostIn(const Expr &expr) const {
    const auto found = std::find_if(counters_.rbegin(), counters_.rend(),
                                    [&](Variable *c) { return mentions(expr, c); });
    return found == counters_.rend() ? nullptr : *found;
  }

  struct Limits {
    std::vector<Expr> least;
    std::vector<Expr> greatest;
  };

  /// Most values depend on few of the counters, so these are worked out when they are needed.
  const Limits &limitsOf(Variable *counter) {
    const auto [found, isNew] = limits_.try_emplace(counter);
    if (!isNew) return found->second;
    const auto mayLimit = [&](const Expr &expr) { return expr && mentions(expr, counter); };
    bool isInside = false;
    bool exact = true;
    for (const Level &level : nest_) {
      isInside |= level.counter == counter;
      if (isInside &&
          (level.counter == counter || mayLimit(level.end) || mayLimit(level.condition)))
        for (const Expr &constraint : constraintsOf(level, exact))
          addLimit(constraint, counter, found->second);
    }
    return found->second;
  }

  void addLimit(const Expr &atLeastZero, Variable *counter, Limits &limits) const {
    if (innermostIn(atLeastZero) != counter) return;
    const long factor = Polynomial(atLeastZero).coefficientOf(counter).value_or(0);
    if (factor == 0) return;
    const Expr rest = simplify(atLeastZero - toLong(use(counter)) * integer(factor));
    const Expr quotient = binary(Op::FloorDivide, rest, integer(std::abs(factor)));
    (factor > 0 ? limits.least : limits.greatest)
        .push_back(factor > 0 ? unary(Op::Negate, quotient) : quotient);
  }

  Expr boundRemainder(const Expr &atom, bool upper) {
    const long operand = atom[1].constant().value_or(0);
    if (operand <= 0) return {};
    if (atom.is(Op::BitAnd)) return integer(upper ? operand : 0);
    if (upper || atom->type.isUnsigned()) return integer(upper ? operand - 1 : 0);
    const Expr least = bound(atom[0], false);
    return least ? binary(Op::Max, binary(Op::Min, least, integer(0)), integer(1 - operand))
                 : integer(1 - operand);
  }

  Expr boundAtom(const Expr &atom, bool upper) {
    if (atom.is(Op::Remainder) || atom.is(Op::BitAnd)) return boundRemainder(atom, upper);
    if (atom->type.isUnsigned() && !atom.is(Op::Divide)) return {};
    if (atom.is(Op::FloorDivide) || atom.is(Op::Divide)) {
      const Expr dividend = atom[1].constant() > 0 ? bound(atom[0], upper) : Expr();
      return dividend ? binary(atom->op, dividend, toLong(atom[1])) : Expr();
    }
    if (!atom.is(Op::Min) && !atom.is(Op::Max) && !atom.is(Op::Select)) return {};
    const Expr left = bound(atom[atom->operands.size() - 2], upper);
    const Expr right = bound(atom->operands.back(), upper);
    const Op widest = upper ? Op::Max : Op::Min;
    const Op op = atom.is(Op::Select) ? widest : atom->op;
    if (left && right) return simplify(binary(op, left, right));
    return op == widest ? Expr() : left ? left : right;
  }

  const Nest &nest_;
  const IsParameter &isParameter_;
  std::vector<Variable *> counters_;
  std::map<Variable *, Limits> limits_;
  int steps_ = 0;
};

} // namespace

Expr lowerBound(const Expr &value, const Nest &nest, const IsParameter &isParameter) {
  return Bounder(nest, isParameter).bound(value, false);
}

Expr upperBound(const Expr &value, const Nest &nest, const IsParameter &isParameter) {
  return Bounder(nest, isParameter).bound(value, true);
}

} // namespace looplift::analysis
