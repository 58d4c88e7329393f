// What differs between the devices: how kernels are compiled, and what programs link.
#pragma once

#include "Driver/Options/Options.h"

namespace looplift::driver {

Path nvccOf(const CompilerOptions &options);

/// The compiler of kernels and its flags, with no files yet.
Words kernelCompilerCommand(const CompilerOptions &options, const CompilerArguments &arguments);

/// Links to the runtime's headers from `folder`, since nvcc's shell may mangle their real path.
Path linkToHeaders(const Path &folder);

/// Code for the end of a file of kernels. A link without the runtime then says what to do.
std::string runtimeRequirement();

/// What follows the user's arguments when a program or a shared library is linked.
Words runtimeLinkWords(const CompilerOptions &options, const CompilerArguments &arguments,
                       Language linker);

bool linksStatically(const CompilerArguments &arguments);
/// True if a linked program has CUDA kernels. Only the shared C library can load their driver.
bool needsNvidiaDriver(const Path &program);
/// The same static link, but for the C library.
Words withSharedCLibrary(const Words &link);

} // namespace looplift::driver
