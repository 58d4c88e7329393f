// What the kernel says of memory that the runtime did not see being allocated.
// The runtime's lock is held.
#pragma once

#include "support/Interval.h"

namespace looplift::mappings {

enum class Sort {
  /// Private, writable, and no thread's stack.
  Ordinary,
  /// Private and read-only.
  Constant,
  Other,
};

/// None of the pages is guarded.
Sort classify(Interval pages);
/// Empty if nothing is mapped there.
Interval around(Address inside);
/// Some executable memory has no file behind it.
bool holdGeneratedCode();
/// The part of a range that can be read, with no gap between it and `anchor`.
Interval readablePart(Interval range, Address anchor);

} // namespace looplift::mappings
