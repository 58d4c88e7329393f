// How long one run of a loop takes on each side, with its data in place. Estimates serve until a
// run has been timed.
#pragma once

#include "placement/History.h"

namespace looplift {

struct Times {
  double host;
  double device;
  /// On the host it has a thread for every core.
  bool fillsHost = false;
};

Times timesOf(const History &history, const Cost &cost);
/// This needs no lock.
double hostSecondsOf(const History &history, const Cost &cost);
double estimateOnDevice(const Cost &cost);
/// By the estimates alone.
bool fasterOnDevice(const Cost &cost);
/// It is worth weighing even if all its data is on the host. This needs no lock.
bool mayBeFasterOnDevice(const History &history, const Cost &cost);
/// The device's time for a loop with pointers or calls, of which so many iterations run at once.
double estimateForGeneralLoop(const History &history, const Cost &cost, double iterations);

/// Small blocks move together with their neighbours, in aligned spans of this size.
constexpr Address smallBlockSpan = 32 << 10;

/// Each launch of a general loop finds its windows anew, and looks for changes in the bytes that no
/// guard watches.
inline double secondsToKeepWindows(std::size_t windows, std::size_t unguardedBytes) {
  return 1e-6 * static_cast<double>(windows) + 3e-10 * static_cast<double>(unguardedBytes);
}

/// To time a run on the device takes two waits, so few are timed.
bool isDueForTiming(const History &history, const Cost &cost);
void timedOnDevice(History &history, const Cost &cost, double seconds);
/// A launch has taken so long without getting to its end.
void stoppedOnDevice(History &history, const Cost &cost, double seconds);
bool losesMuchOnDevice(const History &history, const Cost &cost);
void timedOnHost(History &history, const Cost &cost, double seconds);

} // namespace looplift
