// Whether a region is worth running on the device.
#pragma once

#include "looplift/region.hpp"

namespace looplift {

struct Placement {
  /// Bytes that must move to run on the device, and to run on the host.
  double bytesToDevice = 0;
  double bytesToHost = 0;
  bool deviceStarted = false;
  /// Bytes that no guard can cover, and that so must move at every run on the device.
  double bytesEachRun = 0;
};

/// True if the device would win when neither side had to wait for data. It needs no lock.
bool fasterOnDevice(const Cost &cost);
/// The same, but a rough guess at the work counts for nothing until the host has been timed.
bool mayBeFasterOnDevice(const Site &site, const Cost &cost);
/// The device's time for a loop with pointers or calls that has yet to run there.
double estimateForGeneralLoop(const Site &site, const Cost &cost, double iterations);

/// Like renting before buying: a region stays on the host until the time that it has lost there
/// would have paid for the move.
bool worthOffloading(Site &site, const Cost &cost, const Placement &placement);

/// Replaces the guess that `worthOffloading` made, when it last refused, by the loop's real time.
void measuredOnHost(Site &site, const Cost &cost, double seconds);

} // namespace looplift
