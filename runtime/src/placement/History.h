// What the runs of a loop have cost so far.
#pragma once

#include "looplift/region.hpp"
#include "placement/HostUsers.h"

#include <atomic>

namespace looplift {

/// For runs whose work is within a factor of four. The runtime's lock guards all but the atomics.
struct History {
  /// Zero until a run has been timed on that side.
  std::atomic<double> hostSecondsPerWork = 0;
  double deviceSecondsPerWork = 0;
  /// Its first time on the device was too long to be believed.
  bool isInDoubt = false;
  /// Runs that its estimate alone has kept on the host.
  std::atomic<unsigned long> smallRuns = 0;

  /// Until then it stays on the host without being weighed, which counts those runs.
  std::atomic<double> hostUntil = 0;
  std::atomic<long> unweighedRuns = 0;
  HostUsers::Loop asUser;
  /// What its launcher last took to leave it on the host, and until when that is not run again.
  std::atomic<double> secondsToRefuse = 0;
  std::atomic<double> restsUntil = 0;
  std::atomic<const char *> reasonToRest = nullptr;
  /// What the host does for each launch of a general loop, to keep up its windows.
  std::atomic<double> windowSeconds = 0;

  /// Runs that have been weighed, and those of them on the device.
  long runs = 0;
  long deviceRuns = 0;
  /// Both fade with each run on the device, so their ratio is a recent average.
  Account copies;
  double recentRuns = 0;

  /// Seconds that it could have saved since it last moved, had its data been on the device.
  double forgone = 0;
  /// Seconds on the host since the device was found to lose, and how often it has tried again.
  double sinceLoss = 0;
  int retries = 0;
};

/// It is made at the first use, and never freed. This takes the lock only then.
History &historyOf(Site &site, double work);

} // namespace looplift
