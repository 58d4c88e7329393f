#include "region/HostLoop.h"

#include "device/Startup.h"
#include "looplift/host.h"
#include "memory/mirrors/Lock.h"
#include "placement/Placer.h"
#include "support/Clock.h"
#include "trace/Counters.h"
#include "trace/profile/Profile.h"

#include <memory>
#include <utility>

namespace looplift::hostloop {
namespace {

struct Watch {
  Site *site = nullptr;
  History *history = nullptr;
  Cost cost{};
  double start = 0;
  unsigned long bytesToHost = 0;
  /// Owned, and null unless the loop is to be compared. A thread's destructors run too early.
  std::vector<DeviceResult> *results = nullptr;
};
thread_local Watch watch;
/// What looplift_watched_address gives.
thread_local int watched = 0;

/// That of the thread whose loop holds launches, or null.
std::atomic<const Watch *> holder = nullptr;

bool insideWatchedLoop() { return watched > 1; }

} // namespace

void time(History &history, const Cost &cost) {
  if (insideWatchedLoop()) return;
  watch = {nullptr, &history, cost, secondsNow(), counters.bytesToHost};
  watched = 1;
}

void measure(const char *reason) {
  if (insideWatchedLoop()) return;
  const LockedMirrors lock;
  if (watched == 0) watch = {};
  profile::enterHostLoop(reason);
  watched = 1;
}

void holdLaunches() {
  if (insideWatchedLoop()) return;
  if (watched == 0) watch = {};
  watched = 1;
  holder = &watch;
}

bool holdsLaunches() { return holder.load(std::memory_order_relaxed) != nullptr; }

void compare(Site &site, std::vector<DeviceResult> results) {
  watch = {};
  watch.site = &site;
  watch.results = new std::vector(std::move(results));
  watched = 1;
}

bool verifying() { return watched != 0 && watch.results; }

} // namespace looplift::hostloop

using namespace looplift;
using hostloop::watch;

int *looplift_watched_address() { return &hostloop::watched; }

void looplift_compare(int index, const char *name, const void *value, int bytes, int category) {
  if (!watch.results) return;
  const LockedMirrors lock;
  const auto *device = static_cast<const char *>(looplift_result(index));
  // Integers, enumerations and pointers come before the real numbers, and aggregates after.
  constexpr int real = __builtin_classify_type(0.0);
  const ValueType::Kind other = category < real ? ValueType::Signed : ValueType::Record;
  const ValueType type{category == real ? ValueType::Real : other, bytes};
  verify(*watch.site, DeviceResult::ofScalar(name, value, type, device));
}

void looplift_end_loop() {
  const double taken = secondsNow() - watch.start;
  hostloop::watched = 0;
  if (hostloop::holder == &watch) hostloop::holder = nullptr;
  const LockedMirrors lock;
  if (profile::detail != profile::Detail::None) profile::leaveHostLoop();
  if (const std::unique_ptr<std::vector<DeviceResult>> results{std::exchange(watch.results, {})}) {
    for (const DeviceResult &result : *results) verify(*watch.site, result);
  } else if (watch.history && counters.bytesToHost == watch.bytesToHost) {
    History &history = *watch.history;
    const Times before = timesOf(history, watch.cost);
    // The threads that start CUDA slow every run meanwhile, which would flatter the device.
    if (startup::isUnderWay() && history.hostSecondsPerWork > 0 && taken > before.host) return;
    timedOnHost(history, watch.cost, taken);
    placer.correct(history, before, timesOf(history, watch.cost));
  }
}
