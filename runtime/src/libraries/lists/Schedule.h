// Orders a list of contractions into grouped library calls.
#pragma once

#include "libraries/kernels/NegativeZeros.h"

namespace looplift::contraction {

/// Products of which no two write the same element.
struct Wave {
  /// Those that no plain library product can do.
  std::vector<Problem> others;
  std::vector<Gemm> groups;
  long members = 0;
  /// Where its groups start in `Schedule::listed`.
  std::size_t firstListed = 0;
};

struct Schedule {
  std::vector<Wave> waves;
  /// Of the groups' members, in order: all the pointers of a, then of b, then of c.
  std::vector<char *> pointers;
  std::vector<ListedGroup> listed;
};

/// Each head takes the next `rank` indices.
Schedule makeSchedule(std::span<const Head> heads, std::span<const Index> indices);

} // namespace looplift::contraction
