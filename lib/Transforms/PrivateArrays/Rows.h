// The rows of a private array, as the strides in its flat subscripts show them.
#pragma once

#include "Analysis/Accesses.h"

namespace looplift::transforms {

struct Rows {
  /// Of each axis, the outermost first.
  std::vector<long> lengths;
  /// For each element of the accesses.
  std::map<ir::Expr, std::vector<ir::Expr>> subscripts;
  /// Distinct subscripts name distinct elements if these hold. They are fixed.
  std::set<ir::Expr> conditions;
};

/// The accesses are all those to one array of a constant size. One axis always serves.
Rows rowsOf(const std::vector<analysis::Access> &accesses);

} // namespace looplift::transforms
