// In `d[i] = f(d[i], d[k])`, the iterations before `k` are independent, and so are those after it.
#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The one fixed place that the loop touches on an axis along which it writes.
Expr pivotOf(const For &loop) {
  const Effects effects(loop);
  const std::vector<Access> accesses = accessesOf(loop.body);
  std::set<Expr> pivots;
  for (const Access &write : accesses) {
    if (!write.writes || effects.declared.contains(write.array())) continue;
    for (std::size_t axis = 0; axis < write.array()->strides.size(); ++axis) {
      if (constantDifference(write.element[axis], use(loop.counter)) != 0) continue;
      for (const Access &other : accesses)
        if (other.array() == write.array() && isInvariant(other.element[axis]) &&
            effects.leavesAlone(other.element[axis]))
          pivots.insert(other.element[axis]);
    }
  }
  return pivots.size() == 1 ? *pivots.begin() : Expr();
}

} // namespace

void splitAtPivots(PassState &state) {
  Region &region = state.region;
  Parallelism parallelism(state, Basis::Analysis);
  replaceLoops(region.body, {}, [&](For &loop, const Nest &context) {
    const Expr pivot = loop.trusted ? Expr() : pivotOf(loop);
    if (!pivot || parallelism.arraysAllow(loop, context)) return Block{std::move(loop)};
    For before = loop;
    before.end = simplify(binary(Op::Min, pivot, loop.end));
    For after = loop;
    after.first = simplify(binary(Op::Max, pivot + integer(1), loop.first));
    if (!parallelism.of(before, context) || !parallelism.of(after, context))
      return Block{std::move(loop)};
    Block pieces = {std::move(before)};
    const Expr isInside =
        binary(Op::And, isBelow(loop.first, pivot + integer(1)), isBelow(pivot, loop.end));
    append(pieces, onlyIf(isInside, iterationAt(loop, pivot, region)));
    pieces.push_back(std::move(after));
    return pieces;
  });
}

} // namespace looplift::transforms
