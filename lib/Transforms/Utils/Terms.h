// Arithmetic read as sums of products, as far as rounding alone tells them apart.
#pragma once

#include "IR/Effects.h"

namespace looplift::transforms {

struct Term {
  bool negative = false;
  /// A product of two complex numbers is one, since their order decides infinities.
  std::vector<ir::Expr> factors;

  /// The signed product, in a type or, if no factor is complex, in that of its parts.
  ir::Expr value(ir::Type type) const;
};

/// Looks through conversions that keep at least the precision of `type`.
std::vector<Term> termsOf(const ir::Expr &value, ir::Type type);
/// What an assignment adds to its target. Empty if it is no such update.
std::vector<Term> addedBy(const ir::Stmt &statement);
/// `target = target + term`.
ir::Store adding(const ir::Expr &target, const Term &term, const Location &location);

} // namespace looplift::transforms
