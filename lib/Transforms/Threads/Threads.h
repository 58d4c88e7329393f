// What lets the iterations of one host thread run at once. The author's word covers all but the
// memory that the thread's number picks.
#pragma once

#include "IR/Region.h"
#include "IR/Shares.h"

namespace looplift::transforms {

/// Gives each iteration a copy of the scratch that it fills before it reads it. Returns what must
/// then end the iteration: the last of each thread stores its copy.
ir::Block privatiseScratch(ir::For &threads, const ir::Share &share, ir::Region &region);

/// Makes atomic the updates of what `thread` picks. False if the body does more with that.
bool updateOwnMemoryAtomically(ir::Block &body, ir::Variable *thread, ir::Region &region);

} // namespace looplift::transforms
