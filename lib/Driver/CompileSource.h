// From one source to one object that holds both its host code and its kernels.
#pragma once

#include "Driver/Options.h"

namespace looplift::driver {

/// `target` is what the user's dependency file names: the object, or the program that it is for.
bool compileSource(const CompilerOptions &options, const CompilerArguments &arguments,
                   const Argument &source, const Path &object, const Path &target);

} // namespace looplift::driver
