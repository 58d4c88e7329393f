// The extents of globals that no translated file has listed, from the files that the program runs.
#pragma once

#include "support/Interval.h"

namespace looplift {

/// Empty if no object holds the address, or its file has been stripped. The runtime's lock is held.
Interval symbolAround(Address inside);

} // namespace looplift
