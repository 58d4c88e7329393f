// Tells the runtime which arrays and functions a file has.
#pragma once

#include "Host/Output.h"

namespace looplift::host {

/// Follows the declarations of local arrays, and of objects whose destructors may be foreign.
void registerLocals(const Program &program, llvm::ArrayRef<const Function *> instances,
                    const Source &source, Output &output);

/// Lists the global arrays, the functions that may be called indirectly, and the markers.
void registerFile(const Program &program, Output &output);

} // namespace looplift::host
