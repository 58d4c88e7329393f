// Finds code that calls the kernel by itself, past every wrapper.
#pragma once

#include <span>

namespace looplift::boundary {

/// True if x86-64 code makes a system call that moves data, or whose number it does not state.
/// `objectBytes` is the size in memory of the object that holds the code.
bool hasRawSystemCall(std::span<const unsigned char> code, std::size_t objectBytes);

} // namespace looplift::boundary
