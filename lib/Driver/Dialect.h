// Makes Clang read a source as the user's own compiler will.
#pragma once

#include "Driver/CompilerArguments.h"

namespace looplift::driver {

struct Dialect {
  Words clangFlags;
  /// Headers of the host compiler that Clang's own would include next, and cannot parse.
  std::vector<Path> hiddenHeaders;
  bool openmp = false;
  /// The tentative definitions of different files are merged, as under `-fcommon`.
  bool commonSymbols = false;
  /// What the host compiler needs beside the user's flags.
  Words hostFlags;
};

/// Asks `hostCompiler` for its standard, macros and header folders under the user's flags.
Dialect dialectOf(const std::string &hostCompiler, const CompilerArguments &arguments,
                  Language language);

} // namespace looplift::driver
