// Checks what the comments on the IR's types require.
#pragma once

#include "IR/Region.h"

namespace looplift::ir {

struct BrokenRule : std::logic_error {
  BrokenRule(const std::string &message, const Stmt *statement)
      : logic_error(message), statement(statement) {}
  /// Null if the fault is in the region's own fields.
  const Stmt *statement;
};

/// Throws BrokenRule.
void verify(const Region &region);

// Its parts. They throw with no statement.

void require(bool holds, const char *fault);
/// The operands and the type of one node of an expression.
void verifyTypes(const Expr &expr);
/// The fields of one statement, and the shape of its blocks. Its expressions have been checked.
void verifyShape(const Stmt &statement);

} // namespace looplift::ir
