// Watches the host's loop that follows a launcher: to time it, or to compare it with the device.
#pragma once

#include "placement/History.h"
#include "region/Verify.h"

namespace looplift::hostloop {

/// Tells the cost model how long the loop takes.
void time(History &history, const Cost &cost);
/// Tells the profile how long it takes, and why it runs on the host.
void measure(const char *reason);
/// Until it ends, `holdsLaunches` is true on every thread.
void holdLaunches();
/// Compares what the loop leaves in memory with what the device made.
void compare(Site &site, std::vector<DeviceResult> results);

/// An annotated loop runs on the host. The short loops that it calls would each launch for one of
/// its iterations, if they followed their data.
bool holdsLaunches();
/// This thread is inside a loop that will be compared, so all that it does must be on the host.
bool verifying();

} // namespace looplift::hostloop
