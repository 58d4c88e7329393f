// Blocks of the heap that each thread of a team allocates as scratch for one shared loop.
#pragma once

#include "Frontend/Directives/Teams.h"

namespace looplift::frontend {

/// The team's block declares the pointer with fresh, unset memory, and the loop runs once. Outside
/// the loop, the pointer is only tested or freed. Its initialiser would give as much memory there.
bool isBlockOfLoop(const clang::VarDecl &pointer, const LoopInTeam &place);

} // namespace looplift::frontend
