// What differs between the devices: how kernels are compiled, and what programs link.
#pragma once

#include "Driver/Options.h"

namespace looplift::driver {

/// The command that compiles `source`, in a temporary folder of its own, to `object`.
Words kernelCommand(const CompilerOptions &options, const CompilerArguments &arguments,
                    const Path &source, const Path &object);

/// What follows the user's arguments when a program or a shared library is linked.
Words runtimeLinkWords(const CompilerOptions &options, const CompilerArguments &arguments,
                       Language linker);

} // namespace looplift::driver
