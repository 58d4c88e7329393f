// Under LOOPLIFT_DEBUG a mirror has a band of known bytes on each side, to show stray writes.
#pragma once

#include "memory/mirrors/Mirror.h"

namespace looplift::redzones {

/// The width of each band. Zero unless debugging.
std::size_t bytes();
void lay(const Mirror &mirror);
/// Warns if a kernel has written to a band.
void check(const Mirror &mirror, const char *name);

} // namespace looplift::redzones
