// Ending early, on a signal or for lack of memory, with no file or process left behind.
#pragma once

#include "Driver/System/Files.h"

#include <mutex>

namespace looplift::driver {

/// From now on, a signal that ends the program first ends its children and removes its leftovers.
void watchForInterrupts();

/// Whoever makes a file or a process holds this, so that none appears behind the clean-up. It
/// never returns once the program has been interrupted, so holds must not nest.
[[nodiscard]] std::unique_lock<std::recursive_mutex> holdInterrupts();

/// A leftover is a regular file, or a folder with all that it holds.
void addLeftover(const Path &path, std::filesystem::file_type type);
void forgetLeftover(const Path &path);

/// Cleans up as an interrupt does, and exits with status 1.
[[noreturn]] void abandon();

} // namespace looplift::driver
