// What copies cost, and which loop has caused them. The runtime's lock is held.
#pragma once

#include <cstddef>

namespace looplift {

/// The copies that a loop would not have needed on the host. Mirrors point to it, so it is never
/// freed.
struct Account {
  double seconds = 0;
};

/// With those that no loop has caused.
inline double chargedInAll = 0;

inline void charge(Account *account, double seconds) {
  chargedInAll += seconds;
  if (account) account->seconds += seconds;
}

// Seconds, rounded from measurements on an H100 and its host.

/// Of guarded pages, with the fault, the wait for the device and the change of protection.
inline double secondsToFetch(std::size_t bytes) {
  return bytes > 0 ? 4e-5 + static_cast<double>(bytes) * 1e-10 : 0;
}
inline double secondsToUpload(std::size_t bytes) {
  return bytes > 0 ? 2.5e-5 + static_cast<double>(bytes) * 5e-11 : 0;
}
/// Of a scalar or of unguarded bytes, in either direction.
inline double secondsToCopy(std::size_t bytes) {
  return bytes > 0 ? 1e-5 + static_cast<double>(bytes) * 1e-10 : 0;
}

} // namespace looplift
