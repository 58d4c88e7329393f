// Follows a device that runs behind the host. A moment at which the host launches or waits while a
// kernel runs counts for that kernel.
#pragma once

#include "trace/profile/Recording.h"

#include <deque>
#include <optional>

namespace looplift::profile {

class DeviceQueue {
public:
  /// Gives a timer's seconds and frees it. Nothing until the device has passed it.
  using ReadTimer = std::optional<double> (*)(void *timer);

  struct Launch {
    Entry *kernel;
    Totals::Pace *pace;
    double work;
    double at = 0;
    void *timer = nullptr;
  };

  explicit DeviceQueue(Timeline &timeline) : timeline_(timeline) {}

  /// To time a launch breaks its batch, so short ones are timed ever less often, and the others
  /// are estimated from one of about their work. Each launch asks once.
  static bool wantsTimer(Totals::Pace &pace, double work);

  void launched(const Launch &launch);
  /// These seconds have been counted for the entry.
  void hostBlocked(Entry &entry, double start, double end);
  /// Places the launches that are over by `now`. With no `read`, it estimates them all.
  void settle(double now, ReadTimer read);
  /// After a wait the device stands idle, so only timers are worth the time to settle then.
  bool isDue(bool afterWait) const {
    return afterWait ? timers_ > 0 : launches_.size() >= longQueue;
  }

private:
  static constexpr std::size_t longQueue = 64;

  struct Stretch {
    Entry *entry;
    double start;
    double end;
  };

  void charge(Entry &kernel, double start, double end);

  Timeline &timeline_;
  std::deque<Launch> launches_;
  std::deque<Stretch> blocked_;
  std::size_t timers_ = 0;
  double freeAt_ = 0;
};

} // namespace looplift::profile
