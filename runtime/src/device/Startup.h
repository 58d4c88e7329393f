// Starts the device, if possible on a thread of its own while the program works on.
#pragma once

namespace looplift::startup {

// Callers hold the runtime's lock.

/// False if the program had started the device itself by the time that it was first wanted.
bool ownsDevice();
/// Begins to start the device, unless that has begun. False while `finish` would have to wait for
/// the other thread.
bool poll();
/// Starts the device, or waits until it has started. Returns null, or why it cannot be used.
const char *finish();

} // namespace looplift::startup
