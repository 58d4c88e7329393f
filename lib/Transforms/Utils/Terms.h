// Arithmetic read as sums of products, as far as rounding alone tells them apart.
#pragma once

#include "IR/Effects.h"

namespace looplift::transforms {

struct Term {
  bool negative = false;
  std::vector<ir::Expr> factors;

  /// The signed product, in a type.
  ir::Expr value(ir::Type type) const;
};

/// Looks through conversions that keep at least the precision of `type`.
std::vector<Term> termsOf(const ir::Expr &value, ir::Type type);
/// It holds a complex product that recovers infinities, or the terms of one.
bool recoversInfinities(const ir::Store &store);
/// For Store::scaledFirst.
ir::Expr scaledFirstIn(const ir::Store &store);
/// What an assignment adds to its target, with the plain formulas for complex products. Empty if it
/// is no such update.
std::vector<Term> addedBy(const ir::Stmt &statement);
/// `target = target + term`, for a term that `origin` adds.
ir::Store adding(const ir::Expr &target, const Term &term, const ir::Store &origin);

} // namespace looplift::transforms
