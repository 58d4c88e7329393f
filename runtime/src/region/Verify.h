// LOOPLIFT_VERIFY: compares what the device made with what the host's loop made.
#pragma once

#include "looplift/region.hpp"
#include "support/Interval.h"

#include <string>
#include <vector>

namespace looplift {

struct DeviceResult {
  static DeviceResult ofScalar(const char *name, const void *host, ValueType type,
                               const char *device) {
    return {name, addressOf(host), addressOf(host), type, 0, {device, device + type.bytes}};
  }

  std::string name;
  /// The host addresses of element zero, and of the first of `bytes`.
  Address base;
  Address first;
  ValueType type;
  /// The bytes from one element to the next. Zero for a scalar.
  long step;
  std::vector<char> bytes;
};

/// Warns of the first element that differs by more than rounding, once for each site.
/// The runtime's lock is held.
void verify(Site &site, const DeviceResult &result);

} // namespace looplift
