// What LOOPLIFT_STATS reports.
#pragma once

#include <atomic>

namespace looplift {

struct Counters {
  std::atomic<unsigned long> kernels;
  std::atomic<unsigned long> libraryCalls;
  std::atomic<unsigned long> bytesToDevice;
  std::atomic<unsigned long> bytesToHost;
  std::atomic<unsigned long> hostFallbacks;
  std::atomic<unsigned long> graphLaunches;
};

inline Counters counters;

} // namespace looplift
