#include "Driver/Compiler/AuxiliaryNames.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

namespace looplift::driver {
namespace {

Words wordsOf(llvm::StringRef line) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

std::string valueOf(const Words &command, std::string_view option) {
  const auto found = std::ranges::find(command, option);
  const bool hasValue = command.end() - found > 1 && !found[1].starts_with("-dumpbase");
  return hasValue ? found[1] : "";
}

AuxiliaryNames namesIn(const Words &command) {
  const std::string prefix = valueOf(command, "-dumpdir");
  const std::string base = valueOf(command, "-dumpbase");
  // Clang takes the rest from the name of the source.
  if (base.empty()) return {{"-dumpdir", prefix}, ""};
  const std::string extension = valueOf(command, "-dumpbase-ext");
  AuxiliaryNames names = {{"-dumpdir", prefix, "-dumpbase", base},
                          prefix + base.substr(0, base.size() - extension.size())};
  if (!extension.empty()) append(names.flags, {"-dumpbase-ext", extension});
  return names;
}

} // namespace

AuxiliaryNames auxiliaryNamesOf(const CompilerOptions &options, const Argument &source) {
  Words question = {options.hostCompiler, "-###"};
  append(question, options.compilerWords);
  const MemoryFile answer;
  run(question, answer.path());
  // Under -save-temps, the step that reads the source comes before the one that has the names.
  bool hasReadSource = false;
  const std::string steps = answer.text();
  for (const llvm::StringRef line : llvm::split(steps, '\n')) {
    if (!line.starts_with(' ')) continue;
    const Words command = wordsOf(line);
    for (std::size_t at = 1; at < command.size(); ++at)
      hasReadSource |= command[at] == source.name() && command[at - 1] != "-dumpbase" &&
                       command[at - 1] != "-main-file-name";
    if (hasReadSource &&
        (llvm::is_contained(command, "-dumpbase") || llvm::is_contained(command, "-dumpdir")))
      return namesIn(command);
  }
  return {};
}

} // namespace looplift::driver
