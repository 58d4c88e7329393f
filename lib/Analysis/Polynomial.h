// Integer expressions as sums of products. Whatever is not a sum or a product is an atom.
#pragma once

#include "IR/Expr.h"

namespace looplift::analysis {

/// A product of atoms, in order. The empty one is 1.
using Monomial = std::vector<ir::Expr>;

class Polynomial {
public:
  Polynomial() = default;
  explicit Polynomial(long constant) { add({}, constant); }
  /// With the expression's exact value.
  explicit Polynomial(const ir::Expr &expr);

  void add(Monomial monomial, long coefficient);
  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const { return *this + other * Polynomial(-1); }
  Polynomial operator*(const Polynomial &other) const;
  bool operator==(const Polynomial &) const = default;

  const std::map<Monomial, long> &terms() const { return terms_; }
  std::optional<long> constant() const;
  /// The factor of a variable that stands only in a term of its own; 0 if it stands in none.
  std::optional<long> coefficientOf(ir::Variable *variable) const;
  /// As a `long`.
  ir::Expr expr() const;

private:
  std::map<Monomial, long> terms_;
};

ir::Expr product(const Monomial &monomial);
/// The same integer as a `long`, with like terms gathered.
ir::Expr simplify(const ir::Expr &expr);
std::optional<long> constantDifference(const ir::Expr &left, const ir::Expr &right);

} // namespace looplift::analysis
