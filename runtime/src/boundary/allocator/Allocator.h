// Wrappers of the program's allocator. They record each block's extent, give some blocks pages of
// their own, and drop a block's mirror when it is freed. Blocks stay the allocator's own, so one
// that is freed unseen does no harm.
#pragma once

#include "boundary/patching/Patch.h"

namespace looplift::boundary {

/// With `ownsNew`, the allocator has an operator new that does not call malloc.
Hooks allocatorHooks(bool ownsNew);
/// Starts to pad blocks and to cache them, which both rest on how glibc lays them out.
void tuneForGlibc();
/// For an allocator that is linked into the program, whose calls only the linker can wrap.
void *recordBlock(void *block, std::size_t bytes);
void forgetBlock(void *block);

} // namespace looplift::boundary
