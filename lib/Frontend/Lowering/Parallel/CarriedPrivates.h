// Private variables in which a loop's iterations may hand values to later ones of the same thread.
// A kernel gives each iteration a fresh copy, so such a loop needs the host.
#pragma once

#include "IR/Effects.h"

namespace looplift::frontend {

/// The counters, and what the body works out from them. A loop from a counter up to a limit is
/// common in scratch, so its own counter is among them only if both bounds are.
ir::Variables derivedFrom(ir::Variables counters, const ir::Block &body);
bool mentionsAny(const ir::Expr &expr, const ir::Variables &variables);

/// A read that no write of its own iteration is known to precede.
struct DoubtfulRead {
  const ir::Stmt *statement;
  ir::Expr place;
  /// The statement evaluates it only if this holds.
  ir::Expr condition;
};

/// Unless `hasChunks` or a carried scalar tells an iteration which one came before it, a search is
/// taken to find something, and a choice that is the same in all iterations to be complete.
std::vector<DoubtfulRead> doubtfulReads(const ir::Block &body, const ir::Variables &privates,
                                        const ir::Variables &counters, bool hasChunks);

} // namespace looplift::frontend
