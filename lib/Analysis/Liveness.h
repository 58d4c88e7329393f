// Which scalars hold values that are still to be read.
#pragma once

#include "IR/Region.h"

namespace looplift::analysis {

/// The scalars whose values from before the block it may read.
ir::Variables exposedReads(const ir::Block &block);
/// The scalars that every path through the block assigns.
ir::Variables certainWrites(const ir::Block &block);
/// The scalars that are read after the region.
ir::Variables liveAtEnd(const ir::Region &region);

/// Edits each statement after all that follow it and all inside it, given the scalars that are
/// live after it. A statement for which the editor returns false is removed.
void editBackwards(ir::Region &region,
                   const std::function<bool(ir::Stmt &, const ir::Variables &liveAfter)> &editor);

} // namespace looplift::analysis
