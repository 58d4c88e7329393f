// Subscripts and bounds in isl's notation, and the one place that asks isl about sets.
#pragma once

#include "Analysis/Accesses.h"
#include "Analysis/Polynomial.h"

#include <unordered_map>

struct isl_ctx;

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

/// Asks isl about one region, within a budget.
class Solver {
public:
  /// `share` is of the usual budget. Once that is spent, questions throw an ir::Refusal.
  explicit Solver(double share = 1);

  /// With its count of operations reset. Past the limit, isl fails.
  isl_ctx *context(unsigned long operations);
  /// False also if isl gives up.
  bool isProvenEmpty(const std::string &set);

private:
  std::shared_ptr<isl_ctx> context_;
  long questionsLeft_;
  std::unordered_map<std::string, bool> answers_;
};

} // namespace looplift::analysis
