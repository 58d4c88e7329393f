// What differs between the devices: how kernels are compiled, and what programs link.
#pragma once

#include "Driver/Options.h"

namespace looplift::driver {

/// The compiler of kernels and its flags, with no files yet.
Words kernelCompilerCommand(const CompilerOptions &options, const CompilerArguments &arguments);

/// What follows the user's arguments when a program or a shared library is linked.
Words runtimeLinkWords(const CompilerOptions &options, const CompilerArguments &arguments,
                       Language linker);

} // namespace looplift::driver
