// Reads compile_commands.json.
#pragma once

#include "Driver/System/Process.h"

namespace looplift::driver {

struct CompileCommand {
  Path source;
  /// Where the command runs.
  Path folder;
  /// Empty for the default.
  std::string compiler;
  Words arguments;
};

/// One command for each of `sources` or, if there are none, for each file in the database.
std::vector<CompileCommand> readCompileCommands(const Path &buildFolder, const Words &sources);

} // namespace looplift::driver
