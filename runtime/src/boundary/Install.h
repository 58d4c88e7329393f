// Puts the wrappers in place, before the program's own code runs or as a library is loaded.
#pragma once

namespace looplift::boundary {

/// Each translated object calls this, before its static initialisers.
void install();
/// The program was linked with its allocator, whose calls the dynamic linker does not bind.
bool allocatorIsInProgram();

} // namespace looplift::boundary
