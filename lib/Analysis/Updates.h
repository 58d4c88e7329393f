// Statements that fold a value into a variable or an element, in a way that any order may do.
#pragma once

#include "IR/Effects.h"

namespace looplift::analysis {

struct UpdateMatch {
  ir::Expr target;
  ir::Combine combine;
  /// The target's new value, in terms of its old one.
  ir::Expr value;
  /// What is folded in. It may be of a wider type than the target, and is null for And and Or.
  ir::Expr term;
  /// It takes the term if either is NaN, as `x = x > a ? x : a` does. So its order does matter.
  bool restarts = false;
  /// Its comparison is `<=` or `>=`, so it settles a tie otherwise than the skeletons do.
  bool isInclusive = false;

  /// It touches no other element of the array.
  bool usesOnlyTarget() const;
};

/// Matches `x = x + a - b`, `x = a > x ? a : x`, `if (a > x) x = a` and their like. The rest may
/// read other elements of the array.
std::optional<UpdateMatch> updateOf(const ir::Stmt &statement);

/// The one operation by which all of a block's uses of a scalar or an array update it. Those that
/// restart count only if they are atomic.
std::optional<ir::Combine> commonUpdate(const ir::Block &block, const ir::Variable *variable);
/// Min or Max, if all of those uses are such updates that restart.
std::optional<ir::Combine> restartingUpdate(const ir::Block &block, const ir::Variable *variable);
/// How the order of a block's updates may decide between +0 and -0 for a minimum or maximum.
struct ZeroTies {
  bool inTerms = false;
  bool withStart = false;
  explicit operator bool() const { return inTerms || withStart; }
};
ZeroTies zeroTiesOf(const ir::Block &block, const ir::Variable *variable);
/// The block cannot tell the variable from a copy that starts as the reduction's identity.
bool onlyReduces(const ir::Block &block, const ir::Reduction &reduction);

/// How the copy of a reduction's variable starts, and how it joins the original.
ir::Expr identityOf(ir::Combine combine, ir::Type type);
ir::Expr combined(ir::Combine combine, const ir::Expr &earlier, const ir::Expr &copy);

/// The call for FMin, FMax, MinOrNan or MaxOrNan.
ir::Expr extreme(ir::Combine combine, const ir::Expr &target, const ir::Expr &term);

/// `if (key > best) { best = key; where = ...; }`.
struct Argmax {
  const ir::If *branch = nullptr;
  ir::Variable *best = nullptr;
  /// All that the branch assigns outside itself, `best` included.
  ir::Variables outputs;
  bool greatest = true;
  /// The comparison is strict, so of equal keys the first wins.
  bool firstWins = true;
};

/// The argmax that holds all of a block's uses of a scalar, and of its fellow outputs.
std::optional<Argmax> argmaxFor(const ir::Block &block, ir::Variable *variable);

} // namespace looplift::analysis
