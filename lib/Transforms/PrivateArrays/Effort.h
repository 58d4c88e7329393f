#pragma once

#include "IR/Walk.h"

namespace looplift::transforms {

/// The questions to isl grow with the square of the accesses to private arrays.
inline bool hasTooManyAccesses(const ir::For &loop) {
  constexpr int most = 1000;
  int accesses = 0;
  ir::visitExprs(loop, [&](const ir::Expr &part) {
    accesses += part.is(ir::Op::Element) && part->variable->kind == ir::Variable::Kind::Private;
  });
  return accesses > most;
}

} // namespace looplift::transforms
