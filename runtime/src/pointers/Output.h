// What kernels have printed.
#pragma once

#include <span>

namespace looplift {

/// Prints the records of a launch in the order of its iterations.
void replayOutput(std::span<const char> records);

} // namespace looplift
