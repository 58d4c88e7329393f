// Small copies as kernels, which may be held back and replayed with the launches around them. Each
// returns false if it has done nothing.
#pragma once

#include <cstddef>

namespace looplift::smallcopies {

bool fill(void *device, char byte, std::size_t bytes);
bool copy(void *to, const void *from, std::size_t bytes);
bool upload(void *device, const void *host, std::size_t bytes);
/// Copies to pinned memory, and then sets the pinned flag to `ticket`.
bool post(void *pinned, const void *device, std::size_t bytes, unsigned *flag, unsigned ticket);

} // namespace looplift::smallcopies
