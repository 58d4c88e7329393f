#include "Driver/Compiler/Ccache.h"

#include "Driver/Compiler/Device.h"
#include "Driver/System/Installation.h"
#include "Driver/System/ProcessTree.h"

#include <fmt/core.h>
#include <llvm/Support/xxhash.h>

namespace looplift::driver {
namespace {

namespace fs = std::filesystem;

/// The file alone will not do, since it may be a wrapper.
std::string identityOf(const std::string &compiler) {
  const Path file = fs::canonical(findProgram(compiler));
  const MemoryFile version;
  run({compiler, "--version"}, version.path());
  return fmt::format("{} {} {} {}", file.string(), fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count(), version.text());
}

} // namespace

bool isCcacheLookup(const CompilerArguments &arguments) {
  // ccache gives way to the compiler, and is no longer there, when the user asks for -E.
  return arguments.has({"-E"}) && runsUnder("ccache");
}

int answerCcacheLookup(const CompilerOptions &options, const CompilerArguments &arguments) {
  // The cache would not bring back kept files. After a failure, ccache just runs the command.
  if (!options.keepFolder.empty()) return 1;
  // The preprocessor does not expand the macros in a pragma that it does not know.
  Words command = {options.hostCompiler, "-dD"};
  append(command, options.compilerWords);
  if (const int status = runForUser(command)) return status;

  std::string compilers = identityOf(options.hostCompiler);
  if (!options.isEmulated()) compilers += identityOf(nvccOf(options));
  const std::string ending = fmt::format("# 1 \"{}\"\n/* compilers {:x} */\n",
                                         ccacheMarker().string(), llvm::xxh3_64bits(compilers));
  const Path output = arguments.output();
  if (output.empty() || output == "-")
    printToStandardOutput(ending);
  else
    writeFiles({{output, readFile(output) + ending}});
  return 0;
}

} // namespace looplift::driver
