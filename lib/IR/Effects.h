// What a piece of code does to variables and memory.
#pragma once

#include "IR/Walk.h"

namespace looplift::ir {

struct Effects {
  Effects() = default;
  explicit Effects(const Stmt &statement) { add(statement); }
  explicit Effects(const Block &block);
  void add(const Stmt &statement);

  /// The expression has the same value everywhere in the code, and before it.
  bool leavesAlone(const Expr &expr) const;
  bool leavesAlone(const std::vector<Expr> &exprs) const;
  /// The code may leave a scope that is outside it, or the region.
  bool escapes() const;
  /// What it writes and does not declare.
  Variables outputs() const;
  bool writesArray() const { return std::ranges::any_of(written, &Variable::isArray); }
  bool declaresArray() const { return std::ranges::any_of(declared, &Variable::isArray); }

  /// Scalars and arrays.
  Variables read;
  Variables written;
  /// Locals, counters and labels.
  Variables declared;
  /// The labels that it breaks to.
  Variables left;
  /// It may read and write memory that no variable names.
  bool touchesUnknownMemory = false;
  bool bailsOut = false;
};

} // namespace looplift::ir
