// Writes that fill a whole box before anything reads it.
#pragma once

#include "Analysis/Accesses.h"

namespace looplift::analysis {

/// The write reaches every element between the bounds of its subscripts, if its loops all run.
bool fillsBox(const Access &write);
/// No access in the list reads an element of that box before the write has reached it.
bool precedesReads(const Access &write, const std::vector<Access> &inOrder);

} // namespace looplift::analysis
