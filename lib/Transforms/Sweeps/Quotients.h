// A division of doubles is most of the chain of a recurrence that has one.
#pragma once

#include "IR/Region.h"

namespace looplift::transforms {

/// Lets the divisions of doubles in a step share their divisors' reciprocals.
void shareReciprocals(ir::Block &step, const ir::Region &region);
/// Takes the branches out of those divisions, which clear a flag instead where they may be wrong.
/// Returns the flag, which the caller declares as true. Null if the step has none.
ir::Variable *flagDoubtfulQuotients(ir::Block &step, ir::Region &region);

} // namespace looplift::transforms
