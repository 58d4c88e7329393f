// Tells the instantiations of a template apart at run time.
#pragma once

#include "Host/Output.h"

namespace looplift::host {

/// A condition, valid in the template's text, that holds in `instance` and in no other.
/// Empty if there is no other. Nothing if they differ only in ways that cannot be tested.
std::optional<std::string> selectInstance(const Program &program, const Function &instance,
                                          llvm::ArrayRef<const Function *> instances,
                                          Output &output);

} // namespace looplift::host
