// Uploads what a loop reads on a thread of its own, as soon as the device has started, while the
// loop still runs on the host.
#pragma once

#include "memory/host/Allocations.h"

namespace looplift {

/// The caller holds the runtime's lock, and the allocation is live. It may be freed at any time
/// after.
void uploadAhead(Interval range, const Allocation &allocation, const char *name);

} // namespace looplift
