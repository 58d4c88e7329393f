// The iterations that a static schedule gives to one thread of a team, as
// `for (thread...) for (i...) if (thread == looplift::ownerOf(turn, turns, threads, chunk))`.
#pragma once

#include "IR/Effects.h"

namespace looplift::ir {

/// Adds that test inside the block's last nest of `depth` loops. False if there is none.
bool confineToShare(Block &block, int depth, const Expr &thread, const Expr &threads,
                    const Expr &chunk);

struct Share {
  /// Outermost first. Each is the last loop in the block around it.
  std::vector<For *> loops;
  If *test = nullptr;
  /// The call of `ownerOf`.
  Expr owner;

  const Expr &turn() const { return owner[0]; }
  const Expr &turns() const { return owner[1]; }
  const Expr &threads() const { return owner[2]; }
  /// Zero for one run of iterations in each thread.
  const Expr &chunk() const { return owner[3]; }
};

std::optional<Share> shareIn(For &threads);

} // namespace looplift::ir
