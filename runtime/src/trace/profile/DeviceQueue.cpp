#include "trace/profile/DeviceQueue.h"

#include <bit>

namespace looplift::profile {

bool DeviceQueue::wantsTimer(Totals::Pace &pace, double work) {
  // Two events take a few microseconds.
  constexpr double longLaunch = 250e-6;
  auto &[launches, secondsForWork] = pace;
  ++launches;
  return (std::has_single_bit(launches) && (launches < 4 || std::countr_zero(launches) % 3 == 2)) ||
         secondsForWork * work >= longLaunch;
}

void DeviceQueue::launched(const Launch &launch) {
  launches_.push_back(launch);
  timers_ += launch.timer ? 1 : 0;
}

void DeviceQueue::hostBlocked(Entry &entry, double start, double end) {
  if (!launches_.empty()) blocked_.push_back({&entry, start, end});
}

void DeviceQueue::settle(double now, ReadTimer read) {
  for (; !launches_.empty(); launches_.pop_front()) {
    const auto &[kernel, pace, work, at, timer] = launches_.front();
    double &secondsForWork = pace->secondsForWork;
    const double start = std::min(std::max(freeAt_, at), now);
    if (timer && read) {
      const std::optional<double> measured = read(timer);
      if (!measured) return;
      secondsForWork = *measured / work;
      --timers_;
    } else if (read && start + secondsForWork * work > now) {
      return;
    }
    freeAt_ = std::min(start + secondsForWork * work, now);
    kernel->second.deviceSeconds += secondsForWork * work;
    timeline_.add({kernel, 0, 0, start, freeAt_ - start});
    charge(*kernel, start, freeAt_);
  }
  blocked_.clear();
}

void DeviceQueue::charge(Entry &kernel, double start, double end) {
  for (; !blocked_.empty(); blocked_.pop_front()) {
    const Stretch &host = blocked_.front();
    const double both = std::max(std::min(host.end, end) - std::max(host.start, start), 0.0);
    host.entry->second.seconds -= both;
    kernel.second.seconds += both;
    if (host.end > end) return;
  }
}

} // namespace looplift::profile
