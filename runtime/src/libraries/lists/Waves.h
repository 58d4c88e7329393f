// Orders a list of products into waves, within which no two write the same element.
#pragma once

#include "support/IntervalSet.h"

#include <span>

namespace looplift::contraction {

/// The bytes that a product writes: `runs` of `runBytes` each, `pitch` apart.
struct Patch {
  Address first;
  long runBytes;
  long runs = 1;
  long pitch = 0;

  Interval hull() const { return {first, first + (runs - 1) * pitch + runBytes}; }
  auto operator<=>(const Patch &) const = default;
};

/// Numbers waves from zero. Patches that overlap get waves in the order of the list.
std::vector<long> assignWaves(std::span<const Patch> patches);

} // namespace looplift::contraction
