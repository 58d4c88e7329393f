// Makes Clang read a source as the user's own compiler will.
#pragma once

#include "Driver/Options/CompilerArguments.h"
#include "Driver/Translation/HostMacros.h"

namespace looplift::driver {

struct Dialect {
  Words clangFlags;
  /// Headers of the host compiler that Clang's own would include next, and cannot parse.
  std::vector<Path> hiddenHeaders;
  /// What the parse that reads OpenMP and OpenACC needs ahead of `clangFlags`.
  Words directiveFlags;
  HostMacros macros;
  bool openmp = false;
  bool openmpSimd = false;
  bool openacc = false;
  bool strictAliasing = true;
  /// A flag whose meaning kernels cannot have, or empty.
  std::string unsupportedFlag;
  /// The tentative definitions of different files are merged, as under `-fcommon`.
  bool commonSymbols = false;
};

/// Asks `hostCompiler` for its standard, macros and header folders under the user's flags.
Dialect dialectOf(const std::string &hostCompiler, const CompilerArguments &arguments,
                  Language language);

} // namespace looplift::driver
