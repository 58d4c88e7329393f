// Which steps of the device's work have written a buffer, so that a download waits for no others.
#pragma once

#include "device/Device.h"

#include <algorithm>
#include <array>

namespace looplift {

class RecentWrites {
public:
  void add(Interval range, device::Step step) {
    // A write that the new one hides matters no more. Otherwise the oldest counts for all bytes.
    auto *place = std::ranges::find_if(
        writes_, [&](const Write &each) { return range.contains(each.range); });
    if (place == writes_.end()) {
      place = std::ranges::min_element(writes_, {}, &Write::step);
      anywhere_ = std::max(anywhere_, place->step);
    }
    *place = {range, step};
  }

  /// No later step has written any of the range.
  device::Step lastIn(Interval range) const {
    device::Step last = anywhere_;
    for (const Write &write : writes_)
      if (write.range.overlaps(range)) last = std::max(last, write.step);
    return last;
  }

private:
  struct Write {
    Interval range;
    device::Step step = 0;
  };

  std::array<Write, 4> writes_{};
  device::Step anywhere_ = 0;
};

} // namespace looplift
