// The reads and writes of array elements in a piece of code, and when each happens.
#pragma once

#include "IR/Effects.h"

namespace looplift::analysis {

/// One of the loops and branches around a statement. Only a counted loop has a counter.
struct Level : ir::Axis {
  /// What holds inside a branch. Null if the level has no bounds or condition that are known.
  ir::Expr condition;
  /// For telling levels apart; it need not outlive the analysis that made the level.
  const ir::Stmt *statement = nullptr;
};

/// Outermost first.
using Nest = std::vector<Level>;
/// Adds the levels that a statement opens for its body, or for one of its blocks.
Nest inside(Nest nest, const ir::Stmt &statement, const ir::Block *block = nullptr);
Nest inside(Nest nest, const ir::Grid &grid, const ir::Stmt *statement = nullptr);

struct Access {
  ir::Expr element;
  bool writes = false;
  const ir::Stmt *statement = nullptr;
  Nest nest;
  /// It may be skipped for a reason that `nest` does not state.
  bool uncertain = false;

  ir::Variable *array() const { return element->variable; }
};

/// In the order of execution.
std::vector<Access> accessesOf(const ir::Stmt &statement, const Nest &nest = {});
std::vector<Access> accessesOf(const ir::Block &block, const Nest &nest = {});

/// Expressions that are all at least zero where a level is entered. They need not be all that
/// holds there, unless `exact` stays true.
std::vector<ir::Expr> constraintsOf(const Level &level, bool &exact);

} // namespace looplift::analysis
