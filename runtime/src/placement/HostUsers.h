// The memory of the latest loops that would lose on the device. A loop that shares it with one
// of those knows that before it moves.
#pragma once

#include "memory/mirrors/Account.h"
#include "support/Interval.h"

#include <array>

namespace looplift {

class HostUsers {
public:
  unsigned long now() const { return count_; }

  /// The loop would take `loss` seconds longer on the device.
  void add(Interval range, bool writes, double loss) {
    users_[count_++ % users_.size()] = {range, writes, loss};
  }

  /// What a loop on the device would lose in each step to those that have run `since`: they take
  /// its array home, unless they lose less by following it.
  double costOfSharing(Interval range, bool writes, unsigned long since) const {
    double most = 0;
    for (unsigned long next = count_; next > since && count_ - next < users_.size(); --next) {
      const User &user = users_[(next - 1) % users_.size()];
      const std::size_t bytes = (user.range & range).size();
      const double roundTrip =
          (writes ? secondsToFetch(bytes) : 0) + (user.writes ? secondsToUpload(bytes) : 0);
      most = std::max(most, std::min(roundTrip, user.loss));
    }
    return most;
  }

private:
  struct User {
    Interval range;
    bool writes = false;
    double loss = 0;
  };

  std::array<User, 128> users_{};
  unsigned long count_ = 0;
};

} // namespace looplift
