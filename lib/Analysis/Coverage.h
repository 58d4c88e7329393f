// Writes that fill a whole box before anything reads it.
#pragma once

#include "Analysis/Accesses.h"
#include "IR/Region.h"

namespace looplift::analysis {

/// The write reaches every element between the bounds of its subscripts, if its loops all run.
bool fillsBox(const Access &write);
/// No access in the list reads an element of that box before the write has reached it.
bool precedesReads(const Access &write, const std::vector<Access> &inOrder);

/// The box that the accesses fill before they read it, if they touch no more of the array. `most`
/// is how many elements they could touch at all, or null.
std::optional<std::vector<ir::Span>> workspaceIn(const std::vector<Access> &inOrder,
                                                 const ir::Variable *array, const ir::Expr &most);

} // namespace looplift::analysis
