// Puts the calls of launchers in front of the statements that they stand in for.
#pragma once

#include "Host/Output.h"

namespace looplift::host {

/// `instances` are the instantiations of one function, or just the function.
/// With `settles`, each launch is followed by a return of its data if the caller needs that.
void writeLaunches(const Program &program, llvm::ArrayRef<const Function *> instances, bool settles,
                   const Source &source, Output &output);

} // namespace looplift::host
