// Neighbouring statements that launch, in the function itself or in its callees, get one more
// launch for all of them, if that saves launches, waits for scalars, or meetings of a team. It runs
// while their data is on the device.
#pragma once

#include "Regions/LaunchBuilder.h"

namespace looplift::regions {

/// The statements of the functions have their own launches by now.
void liftSequences(const frontend::Source &source,
                   llvm::ArrayRef<const clang::FunctionDecl *> functions, LaunchBuilder &builder);

} // namespace looplift::regions
