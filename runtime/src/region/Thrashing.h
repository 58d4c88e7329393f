// Notices that arrays bounce between loops on the two sides. Each of those loops may be right to
// follow its data, while the program as a whole loses.
#pragma once

#include <utility>

namespace looplift {

class Thrashing {
public:
  /// A loop is about to run on the device, and to save so much by that.
  void credit(double seconds) { balance_ += seconds; }

  /// True if a loop must stay on the host for now. It would gain `gain` seconds on the device, and
  /// has `bytes` that are on one side only. The program has downloaded `downloaded` bytes so far.
  bool holdsBack(double hostSeconds, double gain, double bytes, unsigned long downloaded) {
    balance_ -= perBouncedByte * static_cast<double>(downloaded - std::exchange(seen_, downloaded));
    if (pauseLeft_ <= 0 && balance_ < -toleratedLoss)
      pauseLeft_ = std::exchange(pause_, 2 * pause_);
    if (pauseLeft_ <= 0) return false;
    balance_ = 0;
    if (gain >= perBouncedByte * bytes) return false;
    pauseLeft_ -= hostSeconds;
    return true;
  }

private:
  /// Seconds for the faults, the download and the next upload.
  static constexpr double perBouncedByte = 2e-10;
  static constexpr double toleratedLoss = 0.25;

  double balance_ = 0;
  /// In seconds of loops that are held back.
  double pause_ = 2;
  double pauseLeft_ = 0;
  unsigned long seen_ = 0;
};

} // namespace looplift
