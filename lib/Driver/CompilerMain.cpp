// `looplift-cc` and `looplift-c++`: which steps a compiler's command line asks for.
#include "Driver/CompileSource.h"
#include "Driver/Device.h"
#include "Driver/Error.h"
#include "Driver/Tools.h"

#include <fmt/core.h>

#include <algorithm>

namespace looplift::driver {
namespace {

using Kind = Argument::Kind;

Path objectNameOf(const Argument &input) {
  return Path(input.name()).filename().replace_extension(".o");
}

Words inputWords(const Argument &input) {
  if (input.statedLanguage.empty()) return input.words;
  return {"-x", input.statedLanguage, input.name(), "-x", "none"};
}

bool isHeader(const Argument &input) {
  const Path extension = Path(input.name()).extension();
  return input.statedLanguage.empty()
             ? extension == ".h" || extension == ".hh" || extension == ".hpp" || extension == ".hxx"
             : input.statedLanguage.ends_with("-header");
}

class Invocation {
public:
  Invocation(std::string program, Language language, CompilerOptions options)
      : program_(std::move(program)), language_(language), options_(std::move(options)),
        arguments_(options_.compilerWords, language == Language::Cxx) {
    options_.hostCompiler = options_.hostCompilerFor(language);
    for (const Argument &argument : arguments_.all())
      if (argument.kind == Kind::Input) inputs_.push_back(argument);
  }

  int run() const {
    const bool hasSources = std::ranges::any_of(inputs_, &Argument::isSource);
    if (hasSources && arguments_.has({"-S"})) {
      if (options_.requireOffload) throw Error("-S does not translate; use -c");
      fmt::print(stderr, "{}: warning: -S does not translate, so loops stay on the host\n",
                 program_);
    }
    const bool onlyAsks =
        arguments_.has({"-E", "-S", "-M", "-MM", "-fsyntax-only", "-###", "--version",
                        "-dumpversion", "-dumpmachine", "-print-*", "--print-*"});
    const bool linksArchives =
        inputs_.empty() && arguments_.has({"-l*"}) && !arguments_.output().empty();
    if (onlyAsks || (std::ranges::all_of(inputs_, isHeader) && !linksArchives)) return passOn();
    for (const Argument &input : inputs_)
      if (std::filesystem::is_regular_file(input.name()) &&
          isSameFile(input.name(), arguments_.output()))
        throw Error(fmt::format("the output '{}' would overwrite an input", arguments_.output()));
    if (!arguments_.has({"-c"})) return compileAndLink();
    return hasSources ? compileEach() : passOn();
  }

private:
  int passOn() const {
    Words command = {options_.hostCompiler};
    append(command, options_.compilerWords);
    return driver::run(command);
  }

  /// Like a compiler, it goes on to the next source after an error.
  bool compile(const Argument &source, const Path &object, const Path &target) const {
    return reportingErrors(program_, [&] {
             return compileSource(options_, arguments_, source, object, target) ? 0 : 1;
           }) == 0;
  }

  int compileEach() const {
    const Path output = arguments_.output();
    if (!output.empty() && std::ranges::count_if(inputs_, &Argument::isSource) > 1)
      throw Error("cannot specify '-o' with '-c' and multiple files");
    bool succeeded = true;
    for (const Argument &input : inputs_) {
      if (input.isSource()) {
        const Path object = output.empty() ? objectNameOf(input) : output;
        succeeded &= compile(input, object, object);
        continue;
      }
      Words command = {options_.hostCompiler, "-c"};
      append(command, arguments_.ofKind(Kind::Flag));
      append(command, arguments_.ofKind(Kind::Dependency));
      append(command, inputWords(input));
      succeeded &= driver::run(command) == 0;
    }
    return succeeded ? 0 : 1;
  }

  int compileAndLink() const {
    // A partial link gets its runtime later, and a program with no C library can have none.
    const Words runtime =
        arguments_.has({"-r", "-nostdlib", "-nodefaultlibs"}) && !arguments_.has({"-lc"})
            ? Words()
            : runtimeLinkWords(options_, arguments_, language_);
    const TemporaryFolder folder;
    Words command = {options_.hostCompiler};
    bool succeeded = true;
    for (const Argument &argument : arguments_.all()) {
      if (argument.isSource()) {
        const Path object = folder.path() / std::to_string(command.size()) / objectNameOf(argument);
        std::filesystem::create_directory(object.parent_path());
        const Path output = arguments_.output();
        succeeded &= compile(argument, object, output.empty() ? objectNameOf(argument) : output);
        command.push_back(object);
      } else if (argument.kind != Kind::Dependency) {
        append(command, inputWords(argument));
      }
    }
    if (!succeeded) return 1;
    append(command, runtime);
    return runtime.empty() || !linksStatically(arguments_) ? driver::run(command)
                                                           : linkStatically(command, folder.path());
  }

  /// Only the linked program shows whether it has kernels.
  int linkStatically(const Words &command, const Path &folder) const {
    const Path log = folder / "link.log";
    const int status = driver::run(command, log);
    if (status != 0 ||
        !needsNvidiaDriver(arguments_.output().empty() ? "a.out" : arguments_.output())) {
      fmt::print(stderr, "{}", readFile(log));
      return status;
    }
    fmt::print(
        stderr,
        "{}: warning: the C library is linked dynamically, since the NVIDIA driver needs that\n",
        program_);
    return driver::run(withSharedCLibrary(command));
  }

  std::string program_;
  Language language_;
  CompilerOptions options_;
  CompilerArguments arguments_;
  std::vector<Argument> inputs_;
};

} // namespace

int compilerMain(Language language, const Words &words) {
  const std::string program = language == Language::C ? "looplift-cc" : "looplift-c++";
  return reportingErrors(program, [&] {
    std::optional<CompilerOptions> options = parseCompilerOptions(program, words);
    return options ? Invocation(program, language, std::move(*options)).run() : 0;
  });
}

} // namespace looplift::driver
