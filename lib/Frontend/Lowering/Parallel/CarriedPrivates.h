// Private variables in which a loop's iterations may hand values to later ones of the same thread.
// A kernel gives each iteration a fresh copy, so such a loop needs the host.
#pragma once

#include "IR/Effects.h"
#include "IR/Region.h"

namespace looplift::frontend {

/// The counters, and what the body works out from them. A loop from a counter up to a limit is
/// common in scratch, so its own counter is among them only if both bounds are.
ir::Variables derivedFrom(ir::Variables counters, const ir::Block &body);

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

/// Locals that follow which elements of a variable an iteration has set: their range, and their
/// subscripts modulo 64. That is exact for a short array, and for one that is filled without gaps.
class SetElements {
public:
  SetElements(const ir::Variable &variable, ir::Region &region, ir::Block &declarations,
              const Location &location);
  ir::Block add(const ir::Expr &place, const Location &location) const;
  ir::Expr lacks(const ir::Expr &place) const;

private:
  ir::Expr first_;
  ir::Expr end_;
  ir::Expr bits_;
};

} // namespace looplift::frontend
