// The device's place in the life of the process: its start, a fork, and the exit.
#pragma once

#include "boundary/patching/Patch.h"
#include "memory/mirrors/Mirrors.h"

namespace looplift::boundary {

/// Starts the device on first use, and turns guards on if they are safe. Returns null, or why the
/// device cannot be used.
const char *readyDevice(Mirrors &mirrors);
/// From now on a child gets current data and no device. The caller holds the runtime's lock.
void watchForks();

/// The exit handlers of CUDA wait until its libraries are unloaded, so that all of the program's
/// handlers and destructors can still read results.
Hooks exitHooks();

} // namespace looplift::boundary
