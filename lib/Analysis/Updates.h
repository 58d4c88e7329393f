// Statements that fold a value into a variable or an element, in a way that any order may do.
#pragma once

#include "IR/Stmt.h"

namespace looplift::analysis {

struct Update {
  ir::Expr target;
  ir::Combine combine;
  /// The target's new value, in terms of its old one.
  ir::Expr value;
};

/// Matches `x = x + a - b`, `x = a > x ? a : x`, `if (a > x) x = a` and their like.
std::optional<Update> updateOf(const ir::Stmt &statement);

/// The one operation by which all of a block's uses of a scalar or an array update it.
std::optional<ir::Combine> commonUpdate(const ir::Block &block, const ir::Variable *variable);

/// `if (key > best) { best = key; where = ...; }`.
struct Contest {
  const ir::Stmt *branch = nullptr;
  ir::Variable *best = nullptr;
  /// All that the branch assigns outside itself, `best` included.
  ir::Variables prizes;
  bool greatest = true;
  /// The comparison is strict, so of equal keys the first wins.
  bool firstWins = true;
};

/// The contest that holds all of a block's uses of a scalar, and of its fellow prizes.
std::optional<Contest> contestFor(const ir::Block &block, ir::Variable *variable);

} // namespace looplift::analysis
