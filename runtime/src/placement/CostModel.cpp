#include "placement/CostModel.h"

#include <algorithm>
#include <bit>
#include <thread>
#include <utility>

// Present if the program uses OpenMP, whose threads then share the host's work.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] int omp_get_max_threads();
extern "C" [[gnu::weak]] int omp_get_num_procs();
// NOLINTEND(readability-identifier-naming)
/// Present if it uses TBB, without which libstdc++ runs parallel algorithms on one thread.
extern "C" [[gnu::weak]] const char *TBB_runtime_version(); // NOLINT(readability-identifier-naming)

namespace looplift {
namespace {

// Seconds, rounded from measurements on an H100 and its host.
constexpr double perLaunch = 4e-6;
constexpr double perWait = 1e-5;
constexpr double longLaunch = 1e-3;
constexpr double perFork = 2e-6;
constexpr double perHostOperation = 2.5e-10;
constexpr double perDeviceOperation = 2e-12;

int threadsOf(const Cost &cost) {
  static const int tbbThreads =
      TBB_runtime_version ? static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U)) : 1;
  if (!cost.isAnnotated()) return 1;
  if (cost.has(Cost::Algorithm)) return tbbThreads;
  return omp_get_max_threads ? omp_get_max_threads() : 1;
}

bool takesEveryCore(const Cost &cost) {
  static const int cores = omp_get_num_procs ? omp_get_num_procs() : 1;
  return !cost.has(Cost::Algorithm) && threadsOf(cost) >= std::max(cores, 2);
}

double estimateOnHost(const Cost &cost) {
  const int threads = threadsOf(cost);
  return cost.work * perHostOperation / threads + (threads > 1 ? perFork : 0);
}

double workOf(const Cost &cost) { return std::max(cost.work, 1.0); }

/// Faults may slow a run many times. So the time follows a faster run at once, and slower ones by
/// steps.
double updated(double known, double latest) {
  constexpr double mostGrowth = 1.25;
  return known > 0 ? std::min(latest, known * mostGrowth) : latest;
}

/// A loop that beats its estimate on the host, by vectors or by branches that it never takes, beats
/// it on the device too. And no product on the host comes near the device's library.
double expectedOnDevice(const History &history, const Cost &cost) {
  constexpr double leastSpeedUpOfLibrary = 8;
  const double host = hostSecondsOf(history, cost);
  const double ofWork = cost.work * perDeviceOperation;
  const double scaled = cost.callsLibrary ? host / leastSpeedUpOfLibrary
                                          : ofWork * host / std::max(estimateOnHost(cost), 1e-12);
  return cost.seconds > 0 && !cost.callsLibrary
             ? cost.seconds
             : std::min(estimateOnDevice(cost), scaled + cost.launches * perLaunch);
}

} // namespace

double estimateOnDevice(const Cost &cost) {
  if (cost.seconds > 0) return cost.seconds;
  return cost.work * perDeviceOperation + cost.launches * perLaunch;
}

double hostSecondsOf(const History &history, const Cost &cost) {
  const double timed = history.hostSecondsPerWork.load(std::memory_order_relaxed);
  return timed > 0 ? timed * workOf(cost) : estimateOnHost(cost);
}

Times timesOf(const History &history, const Cost &cost) {
  const double timed = history.deviceSecondsPerWork * workOf(cost);
  return {hostSecondsOf(history, cost),
          (timed > 0 ? std::max(timed, perLaunch) : expectedOnDevice(history, cost)) +
              history.windowSeconds,
          takesEveryCore(cost)};
}

bool fasterOnDevice(const Cost &cost) { return estimateOnDevice(cost) < estimateOnHost(cost); }

bool mayBeFasterOnDevice(const History &history, const Cost &cost) {
  return hostSecondsOf(history, cost) >
         expectedOnDevice(history, cost) + history.windowSeconds + perLaunch;
}

double estimateForGeneralLoop(const History &history, const Cost &cost, double iterations) {
  constexpr double perTransaction = 4e-5;
  constexpr double perScatteredOperation = 4 * perDeviceOperation;
  // One thread was measured at 40 times a core's time in arithmetic, and over 100 with pointers.
  constexpr double perOperationInThread = 100 * perHostOperation;
  // Its work is a rough guess, which the host's time corrects.
  const double work =
      cost.work * hostSecondsOf(history, cost) / std::max(estimateOnHost(cost), 1e-12);
  return perTransaction +
         work * std::max(perScatteredOperation, perOperationInThread / std::max(iterations, 1.0));
}

bool isDueForTiming(const History &history, const Cost &cost) {
  // A first run also loads its code, which only a long one hides.
  constexpr double hidesLoading = 0.02;
  const auto [host, device, fillsHost] = timesOf(history, cost);
  if (history.isInDoubt) return true;
  if (history.deviceRuns == 1) return host > hidesLoading && !cost.callsLibrary;
  const auto runs = static_cast<unsigned long>(history.deviceRuns);
  return std::max(host, device) > 2 * perWait && std::has_single_bit(runs) &&
         (runs == 2 || device > host || std::countr_zero(runs) % 4 == 1);
}

void timedOnDevice(History &history, const Cost &cost, double seconds) {
  // A library loads each routine at its first use, and any thread may be preempted. One such run
  // must not send a loop home.
  constexpr double longestPreemption = 0.02;
  history.isInDoubt = !history.isInDoubt && history.deviceSecondsPerWork == 0 &&
                      seconds > hostSecondsOf(history, cost) &&
                      (cost.callsLibrary || seconds < longestPreemption);
  if (history.isInDoubt) return;
  history.deviceSecondsPerWork =
      updated(history.deviceSecondsPerWork, std::max(seconds - perWait, perLaunch) / workOf(cost));
}

void stoppedOnDevice(History &history, const Cost &cost, double seconds) {
  if (seconds < std::max(hostSecondsOf(history, cost), longLaunch)) return;
  // Any thread may be preempted, so it takes two.
  if (!std::exchange(history.isInDoubt, !history.isInDoubt)) return;
  history.deviceSecondsPerWork = std::max(history.deviceSecondsPerWork, seconds / workOf(cost));
}

bool losesMuchOnDevice(const History &history, const Cost &cost) {
  return history.deviceSecondsPerWork * workOf(cost) + history.windowSeconds >=
         std::max(hostSecondsOf(history, cost), longLaunch);
}

void timedOnHost(History &history, const Cost &cost, double seconds) {
  history.hostSecondsPerWork = updated(history.hostSecondsPerWork, seconds / workOf(cost));
}

} // namespace looplift
