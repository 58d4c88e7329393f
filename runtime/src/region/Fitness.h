// Whether the card can run a region's kernels. A launch that failed would come too late, since the
// region may have written by then.
#pragma once

#include "looplift/region.hpp"
#include "memory/mirrors/Mirrors.h"

namespace looplift {

/// Loads the site's code and reserves its local memory, unless that has been done. Returns null, or
/// why the region must run on the host.
const char *prepareKernels(Site &site, bool callsLibrary, Mirrors &mirrors);

} // namespace looplift
