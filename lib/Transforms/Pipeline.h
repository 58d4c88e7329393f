// The passes in their order, and what runs them.
#pragma once

#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

/// Turns a region as the front end made it into launches. Throws ir::Refusal if there are none.
/// Prints it to standard output after the pass that `printAfter` names, and stops after `last`.
void runPasses(PassState &state, const std::string &printAfter, const std::string &last = "");
/// Runs one. Throws std::invalid_argument if the region is at another stage than it takes.
void runPass(PassState &state, const std::string &name);
std::vector<std::string> passNames();
/// The part of `simplify` that functions get, at any stage.
void simplifyFunctions(ir::Region &region);

} // namespace looplift::transforms
