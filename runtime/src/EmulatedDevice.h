// Lets tests make the emulated device fail.
#pragma once

namespace looplift::device {

/// Counts allocations, copies and launches down. The one that finds it at zero fails.
extern long operationsBeforeFault;

} // namespace looplift::device
