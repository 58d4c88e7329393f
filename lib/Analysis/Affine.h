// Subscripts and bounds in isl's notation.
#pragma once

#include "Analysis/Accesses.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Solver.h"

namespace looplift::analysis {

/// What the counters of one statement instance are called.
using CounterNames = std::map<ir::Variable *, std::string>;

class AffineWriter {
public:
  /// Whatever `effects` leaves alone becomes a parameter.
  explicit AffineWriter(const ir::Effects &effects) : effects_(effects) {}

  /// Null if the value is not affine.
  std::optional<std::string> value(const ir::Expr &expr, const CounterNames &names);
  /// Constraints, each after " and ". Those that are not affine are left out.
  std::string domain(const Nest &nest, const CounterNames &names);
  /// The same for levels around the code, of which only what cannot have changed is kept.
  std::string context(const Nest &nest);

  /// The "[p0, p1] -> " that sets and maps must start with.
  std::string header() const;
  const std::vector<ir::Expr> &parameters() const { return parameters_; }
  /// Nothing has been left out so far.
  bool exact = true;

private:
  std::optional<std::string> term(const Monomial &monomial, const CounterNames &names);

  const ir::Effects &effects_;
  std::vector<ir::Expr> parameters_;
};

} // namespace looplift::analysis
