// The sizes of blocks that kernels filled and the host never read. The next block of such a size is
// guarded as it is allocated, which shows that it needs no upload.
#pragma once

#include <cstddef>

namespace looplift::temporaries {

/// It needs no lock. For the others, the runtime's lock is held.
bool isExpected(std::size_t bytes);
void freedUnread(std::size_t bytes);
/// The host filled a block that was guarded in vain, so that size is tried half as often.
void filledByHost(std::size_t bytes);

} // namespace looplift::temporaries
