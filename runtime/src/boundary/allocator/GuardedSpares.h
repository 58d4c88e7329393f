// Temporaries that the program has freed, kept behind their guards for its next requests of the
// same size. A time step then changes no protection. They hold no memory, only addresses.
#pragma once

#include "support/Interval.h"

namespace looplift::boundary::spares {

using Release = void (*)(void *);

/// False if the block is no such temporary. Older spares may go to `release`.
bool keep(void *block, Release release);
/// Null if there is none. The block is not on the heap's record.
void *take(std::size_t bytes, std::size_t alignment);
/// False if there were none.
bool flush(Release release);

} // namespace looplift::boundary::spares
