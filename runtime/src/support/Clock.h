// The runtime's own clock. The program's clocks wait for the device before they answer.
#pragma once

#include <chrono>

namespace looplift {

inline thread_local bool readsOwnClock = false;

/// In seconds, from any start.
inline double secondsNow() {
  readsOwnClock = true;
  const auto now = std::chrono::steady_clock::now();
  readsOwnClock = false;
  return std::chrono::duration<double>(now.time_since_epoch()).count();
}

} // namespace looplift
