#include "Analysis/Coverage.h"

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

} // namespace looplift::analysis
