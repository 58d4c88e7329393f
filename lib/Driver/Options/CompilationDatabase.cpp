#include "Driver/Options/CompilationDatabase.h"

#include "Driver/System/Error.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <fmt/core.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>

namespace looplift::driver {

std::vector<CompileCommand> readCompileCommands(const Path &buildFolder, const Words &sources) {
  namespace tooling = clang::tooling;
  const std::string file = buildFolder / "compile_commands.json";
  std::string message;
  std::unique_ptr<tooling::CompilationDatabase> database =
      tooling::JSONCompilationDatabase::loadFromBuffer(readFile(file), message,
                                                       tooling::JSONCommandLineSyntax::Gnu);
  if (!database) throw Error(fmt::format("'{}' is not a compilation database: {}", file, message));
  database = tooling::expandResponseFiles(std::move(database), llvm::vfs::getRealFileSystem());

  Words wanted = sources;
  if (wanted.empty()) {
    wanted = database->getAllFiles();
    std::ranges::sort(wanted);
  }
  std::vector<CompileCommand> commands;
  for (const std::string &source : wanted) {
    const Path path = std::filesystem::absolute(source).lexically_normal();
    const auto found = database->getCompileCommands(path.string());
    if (found.empty() || found[0].CommandLine.empty())
      throw Error(fmt::format("'{}' has no command for '{}'", file, source));
    const Words &words = found[0].CommandLine;
    commands.push_back({found[0].Filename, std::filesystem::absolute(found[0].Directory), words[0],
                        Words(words.begin() + 1, words.end())});
  }
  return commands;
}

} // namespace looplift::driver
