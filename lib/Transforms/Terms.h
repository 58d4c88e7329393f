// Arithmetic read as sums of products, as far as rounding alone tells them apart.
#pragma once

#include "IR/Stmt.h"

namespace looplift::transforms {

struct Term {
  bool negative = false;
  std::vector<ir::Expr> factors;

  /// The signed product, in a type.
  ir::Expr value(ir::Type type) const;
};

/// Looks through conversions that keep at least the precision of `type`.
std::vector<Term> termsOf(const ir::Expr &value, ir::Type type);
/// What an assignment adds to its target. Empty if it is no such update.
std::vector<Term> addedBy(const ir::Stmt &statement);
/// `target = target + term`.
ir::Stmt adding(const ir::Expr &target, const Term &term, const Location &location);

} // namespace looplift::transforms
