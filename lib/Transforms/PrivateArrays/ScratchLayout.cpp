#include "Transforms/PrivateArrays/ScratchLayout.h"

#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"

#include <numeric>
#include <ranges>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// How many subscripts from the last the counter stands, at the least, in the program's arrays.
std::size_t distanceFromRows(const Stmt &loop, const Variable *counter) {
  std::size_t least = SIZE_MAX;
  visitExprs(loop, [&](const Expr &part) {
    if (!part.is(Op::Element) || part->variable->kind != Variable::Kind::Memory) return;
    for (std::size_t axis = 0; axis < part->operands.size(); ++axis)
      if (mentions(part[axis], counter)) least = std::min(least, part->operands.size() - axis);
  });
  return least;
}

class AxisUses {
public:
  AxisUses(const Variable *array, Parallelism &parallelism)
      : neighbours(array->strides.size()), isParallel(array->strides.size()), array_(array),
        parallelism_(parallelism) {}

  /// Neighbouring threads would differ in `neighbour`, of the counters around the block.
  void count(const Block &block, const Nest &context, const Variable *neighbour = nullptr) {
    for (const Stmt &statement : block) {
      if (!mentions(statement, array_)) continue;
      for (const Expr &operand : statement.operands())
        visit(operand, [&](const Expr &part) {
          forAxesOf(part, neighbour, [&](std::size_t axis) { ++neighbours[axis]; });
        });
      const Variable *next = neighbour;
      if (const auto *loop = statement.as<For>();
          loop && !isShort(*loop) && parallelism_.of(*loop, context)) {
        visit<Store>(*loop, [&](const Store &store) {
          forAxesOf(store.target, loop->counter,
                    [&](std::size_t axis) { isParallel[axis] = true; });
        });
        if (!next || distanceFromRows(*loop, loop->counter) <= distanceFromRows(*loop, next))
          next = loop->counter;
      }
      for (const Block &inner : statement.blocks())
        count(inner, inside(context, statement, &inner), next);
    }
  }

  std::vector<int> neighbours;
  std::vector<bool> isParallel;

private:
  void forAxesOf(const Expr &expr, const Variable *counter, const auto &action) const {
    if (!counter || expr->variable != array_) return;
    for (std::size_t axis = 0; axis < expr->operands.size(); ++axis)
      if (mentions(expr[axis], counter)) action(axis);
  }

  const Variable *array_;
  Parallelism &parallelism_;
};

} // namespace

std::vector<bool> layOut(Block &block, Variable *array, const std::vector<Expr> &lengths,
                         const Nest &context, Parallelism &parallelism) {
  AxisUses uses(array, parallelism);
  uses.count(block, context);
  std::vector<std::size_t> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t axis) { return uses.neighbours[axis]; });
  Expr stride = integer(1);
  for (std::size_t at = order.size(); at-- > 0;) {
    array->strides[at] = stride;
    stride = simplify(stride * lengths[order[at]]);
  }
  rewrite(block, [&](const Expr &part) {
    if (part->variable != array) return part;
    std::vector<Expr> subscripts;
    subscripts.reserve(order.size());
    for (const std::size_t axis : order) subscripts.push_back(part[axis]);
    return element(array, std::move(subscripts));
  });
  return std::move(uses.isParallel);
}

} // namespace looplift::transforms
