// From one source to one object that holds both its host code and its kernels.
#pragma once

#include "Driver/Options/Options.h"

namespace looplift::driver {

bool compileSource(const CompilerOptions &options, const CompilerArguments &arguments,
                   const Argument &source, const Path &object);

} // namespace looplift::driver
