// Starts the device and loads the matrix library, if possible on a thread of their own while the
// program works on.
#pragma once

namespace looplift::startup {

/// The matrix library sets this, if it is slow to load. It needs no lock.
inline void (*preloadLibrary)() = nullptr;
/// The program is ending, so the start need not go on to its next step.
bool isCalledOff();
/// Other threads are starting the device or loading the library.
bool isUnderWay();
/// For preloadLibrary. False if the device is not to be used.
bool awaitDevice();

// Callers of these hold the runtime's lock.

/// False if the program had started the device itself by the time that it was first wanted.
bool ownsDevice();
/// Begins what has not begun. False while a loop would have to wait for another thread.
bool poll(bool wantsLibrary);
/// Starts the device, or waits until it has started. Returns null, or why it cannot be used.
const char *finish();
bool hasLibrary();
/// A loop is about to call it.
void needsLibrary();

} // namespace looplift::startup
