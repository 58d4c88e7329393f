#include "Analysis/Coverage.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"

#include <algorithm>

namespace looplift::analysis {

using namespace ir;

bool fillsBox(const Access &write) {
  if (!write.writes || write.uncertain || write.element->field) return false;
  std::vector<Expr> rest = write.element->operands;
  std::set<std::size_t> walked;
  for (const Level &level : write.nest) {
    if (!level.counter || !isFixed(level.first) || !isFixed(level.end)) return false;
    int axes = 0;
    for (std::size_t axis = 0; axis < rest.size(); ++axis) {
      if (!mentions(rest[axis], level.counter)) continue;
      const long step = Polynomial(rest[axis]).coefficientOf(level.counter).value_or(0);
      if (std::abs(step) != 1 || ++axes > 1 || !walked.insert(axis).second) return false;
      rest[axis] = simplify(rest[axis] - toLong(use(level.counter)) * integer(step));
    }
  }
  return std::ranges::all_of(rest, isFixed);
}

bool precedesReads(const Access &write, const std::vector<Access> &inOrder) {
  bool written = false;
  for (const Access &read : inOrder) {
    written |= &read == &write;
    if (read.array() != write.array() || read.writes) continue;
    if (!written) return false;
    // In a loop that they share, the read must keep to the part of the current iteration.
    for (std::size_t depth = 0; depth < std::min(read.nest.size(), write.nest.size()); ++depth) {
      if (read.nest[depth].statement != write.nest[depth].statement) break;
      for (std::size_t axis = 0; axis < write.element->operands.size(); ++axis)
        if (mentions(write.element[axis], write.nest[depth].counter) &&
            read.element[axis] != write.element[axis])
          return false;
    }
  }
  return true;
}

std::optional<std::vector<Span>> workspaceIn(const std::vector<Access> &inOrder,
                                             const Variable *array, const Expr &most) {
  const auto first = std::ranges::find(inOrder, array, &Access::array);
  const auto isWalked = [&](const Level &level) { return mentions(first->element, level.counter); };
  if (first == inOrder.end() || !fillsBox(*first) || !precedesReads(*first, inOrder) ||
      !std::ranges::all_of(first->nest, isWalked))
    return std::nullopt;
  std::vector<Span> box;
  Expr count = integer(1);
  for (const Expr &subscript : first->element->operands) {
    const Expr least = lowerBound(subscript, first->nest);
    const Expr greatest = upperBound(subscript, first->nest);
    if (!least || !greatest) return std::nullopt;
    box.push_back({least, simplify(greatest + integer(1))});
    count = count * (box.back().end - least);
  }
  const bool isAll = most && constantDifference(count, most) == 0;
  for (const Access &access : inOrder) {
    if (access.array() != array) continue;
    if (isAtomic(*access.statement) || access.element->field) return std::nullopt;
    for (std::size_t axis = 0; axis < box.size() && !isAll; ++axis) {
      const Expr low = lowerBound(access.element[axis], access.nest);
      const Expr high = upperBound(access.element[axis], access.nest);
      if (!low || !high || !(constantDifference(low, box[axis].first) >= 0) ||
          !(constantDifference(box[axis].end, high) > 0))
        return std::nullopt;
    }
  }
  return box;
}

} // namespace looplift::analysis
