// `host_data use_device` and `use_device_ptr`. The pointer keeps its value, and the card is given
// the host's memory at that address.
#pragma once

namespace looplift {

/// The program is about to call CUDA, so the blocks that it has begun must take effect now.
void mapForOpenBlocks();

} // namespace looplift
