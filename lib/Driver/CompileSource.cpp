#include "Driver/CompileSource.h"

#include "Driver/Device.h"
#include "Driver/Error.h"
#include "Driver/Installation.h"
#include "Driver/RemarkPrinter.h"
#include "Driver/Translate.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace looplift::driver {
namespace {

namespace fs = std::filesystem;
using Kind = Argument::Kind;
using Outcome = Translation::Outcome;

/// Whether a line of `cc -E -dD` can lead to a launch. With OpenMP on, unannotated loops do.
bool mayCauseLaunch(llvm::StringRef line) {
  if (line.starts_with("#define _OPENMP ")) return true;
  line = line.ltrim();
  if (!line.consume_front("#pragma")) return false;
  const llvm::StringRef family = line.ltrim().take_while(llvm::isAlnum);
  return llvm::is_contained({"omp", "acc", "looplift", "scop"}, family);
}

class Compilation {
public:
  Compilation(const CompilerOptions &options, const CompilerArguments &arguments,
              const Argument &source, Path object)
      : options_(options), arguments_(arguments), language_(source.language),
        source_(source.name()),
        sourceFolder_(source_.has_parent_path() ? source_.parent_path() : "."),
        object_(std::move(object)) {
    // This also gives a plain message for a source that is missing.
    const std::string text = readFile(source_);
    if (source_ == "-" || !fs::is_regular_file(source_)) {
      source_ = folder_.path() / "stdin";
      sourceFolder_ = ".";
      wasPiped_ = true;
      writeFiles({{source_, text}});
    }
  }

  bool run(const Path &target) {
    if (!(isSelected() && needsParsing() ? translateAndCompile() : compileAsWritten()))
      return false;
    UnfinishedFile object(object_);
    if (arguments_.has({"-MD", "-MMD"}) && !wasPiped_ && !writeDependencies(target)) return false;
    object.keep();
    return true;
  }

private:
  bool isSelected() const {
    return options_.onlySources.empty() ||
           std::ranges::any_of(options_.onlySources,
                               [this](const Path &only) { return isSameFile(only, source_); });
  }

  Words hostCommand(const Path &file, const Words &last) const {
    Words command = {options_.hostCompiler};
    // A file in another folder must find the source's neighbours, and find them first.
    if (file != source_ || wasPiped_) append(command, {"-iquote", sourceFolder_});
    append(command, arguments_.ofKind(Kind::Flag));
    append(command, {"-x", languageName(language_), file});
    append(command, last);
    return command;
  }

  /// Most files of a program have no launch, and the preprocessor shows that at a fraction of the
  /// cost of a parse. It also writes out each `_Pragma`, wherever that came from.
  bool needsParsing() const {
    if (options_.requireOffload || !options_.explain.empty() || !options_.keepFolder.empty())
      return true;
    const Path text = folder_.path() / "preprocessed";
    if (driver::run(hostCommand(source_, {"-E", "-dD", "-w", "-o", text}), "/dev/null") != 0)
      return true;
    return llvm::any_of(llvm::split(readFile(text), '\n'), mayCauseLaunch);
  }

  bool compileAsWritten(Words flags = {}) const {
    append(flags, {"-c", "-o", object_});
    return driver::run(hostCommand(source_, flags)) == 0;
  }

  bool translateAndCompile() const {
    Dialect dialect = dialectOf(options_.hostCompiler, arguments_, language_);
    if (wasPiped_) dialect.clangFlags.insert(dialect.clangFlags.begin(), {"-iquote", "."});
    const Translation translation = translate(source_, dialect, options_);
    if (translation.outcome != Outcome::Translated) return compileDespite(translation, dialect);
    if (!reportRemarks(source_, translation.remarks, options_)) return false;
    if (!options_.keepFolder.empty()) keep(translation);
    if (!translation.hasLaunches) return compileAsWritten(dialect.hostFlags);
    fs::create_directory(headers());
    fs::create_directory_symlink(runtimeHeaders() / "looplift", headers() / "looplift");
    return compileAndJoin(translation, dialect);
  }

  /// The host compiler decides what is valid source. What it alone accepts is safe as it stands,
  /// because page faults serve any code.
  bool compileDespite(const Translation &failure, const Dialect &dialect) const {
    const bool mayGoOn = failure.outcome != Outcome::BadDirective && !options_.requireOffload &&
                         driver::run(hostCommand(source_, {"-fsyntax-only"}), "/dev/null") == 0;
    if (!mayGoOn) {
      fmt::print(stderr, "{}", failure.diagnostics);
      return false;
    }
    warnUntranslated("the translator failed on it", failure.diagnostics);
    return compileAsWritten(dialect.hostFlags);
  }

  /// If the source fails too, its errors are the ones that the user can act on.
  bool compileInsteadOfRewritten(const Dialect &dialect) const {
    UnfinishedFile object(object_);
    if (!compileAsWritten(dialect.hostFlags)) return false;
    if (options_.requireOffload) {
      fmt::print(stderr, "{}", readFile(hostLog()));
      throw Error(fmt::format("the translation of '{}' did not compile", source_.string()));
    }
    warnUntranslated("its translation did not compile", readFile(hostLog()));
    object.keep();
    return true;
  }

  void warnUntranslated(const char *reason, const std::string &details) const {
    std::string text = fmt::format("{}: warning: all of this file stays on the host, because {} "
                                   "[untranslated-file]\n",
                                   source_.string(), reason);
    // Quoted, so that editors and build tools do not take these for errors of the build.
    std::istringstream lines(details);
    for (std::string line; std::getline(lines, line);) text += "  > " + line + '\n';
    fmt::print(stderr, "{}", text);
  }

  void keep(const Translation &translation) const {
    const std::string stem = options_.keepFolder / source_.stem();
    fs::create_directories(options_.keepFolder);
    writeFiles({{stem + ".cu", translation.deviceCode},
                {stem + hostExtension(language_), translation.hostCode}});
  }

  Path hostLog() const { return folder_.path() / "host.log"; }

  /// Prints the compiler's messages only if it succeeds.
  bool compileRewritten(const Translation &translation, const Dialect &dialect) const {
    // As deep as the source, so that `#include "../x.h"` cannot reach out of the temporary folder.
    const Path root = folder_.path() / "host";
    Path file = root / fs::weakly_canonical(fs::absolute(source_)).relative_path();
    file.replace_extension(hostExtension(language_));
    fs::create_directories(file.parent_path());
    writeFiles({{file, translation.hostCode}});

    Words last = {
        "-isystem", headers(), "-c", "-o", object_,
        // The object must not depend on the temporary folder's name.
        fmt::format("-ffile-prefix-map={}=", root.string()),
        // addr2line gives the name of the file compiled, in spite of `#line`.
        fmt::format("-ffile-prefix-map={}={}", file.string(), source_.string()),
        fmt::format("-ffile-prefix-map={}={}", headers().string(), runtimeHeaders().string())};
    append(last, dialect.hostFlags);
    // `ld -r` cannot join the bytecode of link-time optimisation to machine code.
    last.emplace_back("-fno-lto");
    // The profile finds the line behind a page fault in the line tables.
    if (!arguments_.has({"-g*"})) last.emplace_back("-g1");
    if (isatty(STDERR_FILENO) &&
        !arguments_.has({"-fdiagnostics-color*", "-fno-diagnostics-color"}))
      last.emplace_back("-fdiagnostics-color");
    if (driver::run(hostCommand(file, last), hostLog()) != 0) return false;
    fmt::print(stderr, "{}", readFile(hostLog()));
    return true;
  }

  /// Holds a link to the runtime's headers. The real folder will not do: it may be /usr/include,
  /// which must keep its place in the search, or have a name that nvcc's shell would mangle.
  Path headers() const { return folder_.path() / "include"; }

  bool compileAndJoin(const Translation &translation, const Dialect &dialect) const {
    const Path kernels = folder_.path() / "kernels.cu";
    const Path kernelObject = folder_.path() / "kernels.o";
    const Path log = folder_.path() / "kernels.log";
    writeFiles({{kernels, translation.deviceCode}});
    Words command = kernelCompilerCommand(options_, arguments_);
    append(command, {"-I", headers(), "-c", kernels, "-o", kernelObject});
    Process kernelCompiler(command, log);

    // The host's half goes to the real name, which coverage notes and split debug files follow.
    if (!compileRewritten(translation, dialect)) return compileInsteadOfRewritten(dialect);
    UnfinishedFile object(object_);
    const bool isDiscarded = !fs::is_regular_file(object_);
    const Path hostObject = folder_.path() / "host.o";
    if (!isDiscarded) {
      fs::copy_file(object_, hostObject);
      fs::remove(object_);
    }
    if (kernelCompiler.wait() != 0) {
      fmt::print(stderr, "{}", readFile(log));
      throw Error(
          fmt::format("the kernels of '{}' did not compile; --looplift-keep=FOLDER keeps them",
                      source_.string()));
    }
    if (isDiscarded) return true;
    const Path joined = folder_.path() / "joined.o";
    if (driver::run({"ld", "-r", hostObject, kernelObject, "-o", joined}) != 0) return false;
    writeFiles({{object_, readFile(joined)}});
    object.keep();
    return true;
  }

  /// From the original source, since the rewritten one has another name and other includes.
  bool writeDependencies(const Path &target) const {
    Words last = {"-w", arguments_.has({"-MMD"}) ? "-MM" : "-M"};
    append(last, arguments_.matching({"-MP", "-MF*", "-MT*", "-MQ*"}));
    if (!arguments_.has({"-MF*"})) append(last, {"-MF", Path(target).replace_extension(".d")});
    if (!arguments_.has({"-MT*", "-MQ*"})) append(last, {"-MQ", target});
    return driver::run(hostCommand(source_, last)) == 0;
  }

  const CompilerOptions &options_;
  const CompilerArguments &arguments_;
  TemporaryFolder folder_;
  Language language_;
  Path source_;
  Path sourceFolder_;
  bool wasPiped_ = false;
  Path object_;
};

} // namespace

bool compileSource(const CompilerOptions &options, const CompilerArguments &arguments,
                   const Argument &source, const Path &object, const Path &target) {
  return Compilation(options, arguments, source, object).run(target);
}

} // namespace looplift::driver
