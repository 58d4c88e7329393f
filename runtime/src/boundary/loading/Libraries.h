// Checks that no object of the process has a way to the kernel or to a device past the wrappers.
#pragma once

#include "boundary/patching/Patch.h"
#include "memory/mirrors/Mirrors.h"

namespace looplift::boundary {

/// Wrappers of dlopen and dlclose. Nothing is guarded from a dlopen until its objects are checked.
Hooks libraryHooks();
bool isPartOfGlibc(const LoadedObject &object);
/// The program or a library of its own names a library that drives a card.
bool linksCudaLibrary();

/// While one lives, this thread runs a library whose memory other wrappers cover. What that loads
/// needs no check.
class InCoveredLibrary {
public:
  InCoveredLibrary();
  InCoveredLibrary(const InCoveredLibrary &) = delete;
  InCoveredLibrary &operator=(const InCoveredLibrary &) = delete;
  ~InCoveredLibrary();
  static bool inside();

private:
  bool outer_;
};

// For these the runtime's lock is held.

/// `welcome` is called once for each object of the program's, now and as more are loaded.
void watchLibraries(void (*welcome)(const LoadedObject &, bool isLate));
/// Checks the objects that are new. False while another thread may be loading one.
bool checkLibraries();
/// Lists the objects that have been loaded by now, as the program's if it has called dlopen.
void listLibraries();
/// The program has loaded an object since the start.
bool hasLateLibraries();

} // namespace looplift::boundary
