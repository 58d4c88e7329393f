// A kernel's body, as a function object for one of the runtime's skeletons.
#pragma once

#include "CodeGen/Unit.h"

namespace looplift::codegen {

/// Declares the struct, and returns the expression that makes one in the launcher.
/// `body` is the kernel's own, or the step of a scan.
std::string writeKernel(Unit &unit, const ir::Kernel &kernel, const ir::Block &body,
                        const char *suffix = "");

/// The runtime's operation for a reduction.
std::string operationOf(const ir::Reduction &reduction);

} // namespace looplift::codegen
