// Whether the accesses in one loop can touch the same element. Different arrays never do, nor do
// different subscripts: the launcher checks both before it runs code that relies on this.
#pragma once

#include "Analysis/Affine.h"

namespace looplift::analysis {

/// How the iteration of one access lies to that of another.
enum class Order { Earlier, Same, Any };

class Dependences {
public:
  /// `context` holds the levels around the loop. Both must outlive this object.
  Dependences(const ir::For &loop, const Nest &context, Solver &solver);
  Dependences(const Dependences &) = delete;

  /// Those in the loop's body. Their nests start with the loop.
  const std::vector<Access> &accesses() const { return accesses_; }
  const ir::Effects &effects() const { return effects_; }
  /// The index in the loop's body of the statement that holds an access.
  std::size_t childOf(const Access &access) const;

  /// The first access to the same element in the same nest. Long bodies repeat many.
  const Access &firstAlike(const Access &access) const { return *firstAlike_.at(&access); }

  bool mayOverlap(const Access &a, const Access &b, Order order) const;
  /// The fewest iterations after `a` in which `b` does touch its element, whenever the loop is long
  /// enough. Null unless that is sure, and at most `farthest`.
  std::optional<int> distance(const Access &a, const Access &b, int farthest) const;
  /// A write to the array, and an access to the same element from another iteration.
  std::optional<std::pair<Access, Access>> carriedBy(const ir::Variable *array) const;

private:
  bool findsOverlap(const Access &a, const Access &b, Order order) const;
  /// Sets `exact` if it holds no distance that the program cannot have.
  isl_set *distances(const Access &a, const Access &b, bool &exact) const;

  const ir::For &loop_;
  const Nest &context_;
  Solver &solver_;
  ir::Effects effects_;
  std::vector<Access> accesses_;
  mutable std::map<const ir::Stmt *, std::size_t> children_;
  std::map<const Access *, const Access *> firstAlike_;
  mutable std::map<std::tuple<const Access *, const Access *, Order>, bool> overlaps_;
};

/// A block may touch an element, whose subscripts it leaves alone, under other subscripts.
bool mayTouchOtherwise(const ir::Block &block, const ir::Expr &element, const Nest &context,
                       Solver &solver);

/// The statements of a loop's body, in the smallest groups that can run as loops of their own,
/// in an order in which those may run.
std::vector<ir::Block> distributable(const ir::For &loop, const Nest &context, Solver &solver);

} // namespace looplift::analysis
