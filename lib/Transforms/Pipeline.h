#pragma once

#include "IR/Region.h"

namespace looplift::transforms {

/// Turns a region as the front end made it into launches. Throws ir::Refusal if there are none.
/// `effort` is the share of the usual budget that dependence analysis may spend.
void runPasses(ir::Region &region, const std::string &printAfter, double effort);
std::vector<std::string> passNames();

} // namespace looplift::transforms
