// The sizes of heap blocks that loops fill. The next few blocks of such a size are guarded as they
// are allocated, which shows that they need no upload.
#pragma once

#include <cstddef>

namespace looplift::temporaries {

/// Kernels filled a block that was freed unread. For both of these, the runtime's lock is held.
void expectMore(std::size_t bytes);
/// A loop writes a block that may be such a one. Each size gets one trial.
void expectIfNew(std::size_t bytes);
/// True if a new block is to be guarded. This and the next need no lock.
bool claim(std::size_t bytes);
bool isKnown(std::size_t bytes);

} // namespace looplift::temporaries
