// All that the code which filled a list could see. Given the same, it would list the same.
#pragma once

#include "looplift/region.hpp"
#include "support/IntervalSet.h"

#include <span>
#include <vector>

namespace looplift::contraction {

class Origin {
public:
  Origin(long id, std::span<const char> arguments)
      : id_(id), arguments_(arguments.begin(), arguments.end()) {}

  /// Keeps a copy of what these loads have read.
  void record(Region &region, std::span<const Interval> loads);
  /// The other has the same id and arguments, and the recorded memory has not changed.
  bool holdsFor(Region &region, const Origin &other) const;

private:
  long id_;
  std::vector<char> arguments_;
  std::vector<Interval> ranges_;
  std::vector<char> bytes_;
};

} // namespace looplift::contraction
