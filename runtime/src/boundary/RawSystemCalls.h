// Finds code that calls the kernel by itself, past every wrapper.
#pragma once

#include <span>

namespace looplift::boundary {

/// True if x86-64 code makes a system call that moves data, or whose number it does not state.
bool hasRawSystemCall(std::span<const unsigned char> code);

} // namespace looplift::boundary
