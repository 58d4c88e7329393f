#include "trace/profile/DeviceQueue.h"
#include "Harness.h"

#include <algorithm>
#include <bit>

namespace looplift::test {
namespace {

using namespace profile;

/// A card that is given its kernels' true times.
struct Timer {
  double seconds;
  double end;
};
double now = 0;

std::optional<double> readTimer(void *handle) {
  const Timer &timer = *static_cast<Timer *>(handle);
  return timer.end <= now ? std::optional(timer.seconds) : std::nullopt;
}

/// A host that works, launches and waits at random. What the profile gives to a kernel must be the
/// time for which it ran while the host launched or waited, which is counted here in whole ticks.
TEST(DeviceQueue, chargesBlockedTimeToKernels) {
  for (unsigned long seed = 0; seed < 200; ++seed) {
    Random random(seed);
    Timeline timeline;
    DeviceQueue queue(timeline);
    Entry blocked;
    std::array<Entry, 2> kernels;
    std::deque<Timer> timers;
    std::vector<int> running;
    std::vector<long> blockedTicks;
    long tick = 0;
    const auto block = [&](long end) {
      blocked.second.seconds += static_cast<double>(end - tick);
      queue.hostBlocked(blocked, static_cast<double>(tick), static_cast<double>(end));
      for (; tick < end; ++tick) blockedTicks.push_back(tick);
      queue.settle(now = static_cast<double>(tick), readTimer);
    };
    for (int step = 0; step < 60; ++step) {
      const int which = static_cast<int>(random.between(0, 1));
      const long work = random.between(1, 9);
      // A short launch takes long for its work.
      const long ticks = work * (which + 1) * (work == 1 ? 3 : 1);
      running.resize(std::max(tick, std::ssize(running)), -1);
      running.insert(running.end(), ticks, which);
      Totals::Pace &pace = kernels[which].second.paceAt(static_cast<double>(work));
      Timer *timer = DeviceQueue::wantsTimer(pace, static_cast<double>(work))
                         ? &timers.emplace_back(Timer{static_cast<double>(ticks),
                                                      static_cast<double>(running.size())})
                         : nullptr;
      queue.launched(
          {&kernels[which], &pace, static_cast<double>(work), static_cast<double>(tick), timer});
      block(random.oneIn(5) ? std::ssize(running) + 2 : tick + 1);
      tick += random.between(0, 12);
    }
    block(std::max(tick, std::ssize(running)));
    for (const int which : {0, 1}) {
      const auto runs = [&](long at) { return at < std::ssize(running) && running[at] == which; };
      CHECK(kernels[which].second.seconds ==
            static_cast<double>(std::ranges::count_if(blockedTicks, runs)));
      CHECK(kernels[which].second.deviceSeconds ==
            static_cast<double>(std::ranges::count(running, which)));
    }
    CHECK(blocked.second.seconds + kernels[0].second.seconds + kernels[1].second.seconds ==
          static_cast<double>(blockedTicks.size()));
    CHECK(timeline.spans.size() == 60);
  }
}

TEST(DeviceQueue, timesFewShortLaunches) {
  Totals kernel;
  for (const double work : {1e4, 1e6}) kernel.paceAt(work).secondsForWork = 1e-9;
  int timed = 0;
  for (int launch = 0; launch < 100000; ++launch) {
    timed += DeviceQueue::wantsTimer(kernel.paceAt(1e4), 1e4) ? 1 : 0;
    CHECK(DeviceQueue::wantsTimer(kernel.paceAt(1e6), 1e6));
  }
  CHECK(timed == 7);
}

} // namespace
} // namespace looplift::test
