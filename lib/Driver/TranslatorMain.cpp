// `looplift`: from sources to .cu and host files.
#include "Driver/Options/CompilationDatabase.h"
#include "Driver/System/Error.h"
#include "Driver/System/Program.h"
#include "Driver/Tools.h"
#include "Driver/Translation/RemarkPrinter.h"
#include "Driver/Translation/Translate.h"

#include <fmt/core.h>

#include <algorithm>

namespace looplift::driver {
namespace {

namespace fs = std::filesystem;

std::string escapeForMake(const std::string &path) {
  std::string escaped;
  for (const char letter : path) {
    if (letter == ' ' || letter == '\t') {
      // Backslashes are literal, except before a blank.
      escaped.append(escaped.size() - (escaped.find_last_not_of('\\') + 1) + 1, '\\');
    }
    if (letter == '#' || letter == ':') escaped += '\\';
    if (letter == '$') escaped += '$';
    escaped += letter;
  }
  return escaped;
}

std::string makeRule(const std::vector<OutputFile> &targets,
                     const std::vector<Path> &dependencies) {
  std::string rule;
  for (const OutputFile &target : targets)
    rule += (rule.empty() ? "" : " ") + escapeForMake(target.path);
  rule += ':';
  for (const Path &dependency : dependencies) rule += " \\\n  " + escapeForMake(dependency);
  return rule + '\n';
}

/// Makes a folder the working directory while it lives.
class InFolder {
public:
  explicit InFolder(const Path &folder) { fs::current_path(folder); }
  InFolder(const InFolder &) = delete;
  InFolder &operator=(const InFolder &) = delete;
  ~InFolder() {
    std::error_code ignored;
    fs::current_path(former_, ignored);
  }

private:
  Path former_ = fs::current_path();
};

class SourceJob {
public:
  SourceJob(const TranslatorOptions &options, const CompileCommand &command)
      : options_(options), command_(command),
        arguments_(command.arguments, command.compiler.find("++") != std::string::npos) {
    for (const Argument &argument : arguments_.all())
      if (argument.kind == Argument::Kind::Input &&
          Path(argument.name()).filename() == command.source.filename())
        language_ = argument.language;
  }

  bool isCOrCxx() const { return language_ != Language::Other; }
  Path source() const { return (command_.folder / command_.source).lexically_normal(); }

  /// With an empty `output` nothing is written.
  bool run(const Path &output) const {
    std::vector<Path> dependencies;
    const std::optional<Translation> translation = translateInItsFolder(dependencies);
    if (!translation) return false;
    if (output == "-")
      printToStandardOutput(translation->deviceCode);
    else if (!output.empty())
      write(*translation, output, dependencies);
    return true;
  }

private:
  std::optional<Translation> translateInItsFolder(std::vector<Path> &dependencies) const {
    const InFolder folder(command_.folder);
    // For a plain message if it is missing or unreadable.
    readFile(command_.source);
    if (!isCOrCxx())
      throw Error(fmt::format("cannot tell the language of '{}'; add -- -x c or -- -x c++",
                              command_.source.string()));
    const bool isRecorded = options_.hostCompiler.empty() && !command_.compiler.empty();
    const std::string compiler =
        isRecorded ? command_.compiler : options_.hostCompilerFor(language_);
    Translation translation =
        translate(command_.source, dialectOf(compiler, arguments_, language_), options_);
    fmt::print(stderr, "{}", translation.diagnostics);
    if (translation.outcome != Translation::Outcome::Translated ||
        !reportRemarks(command_.source, translation.remarks, options_))
      return std::nullopt;
    for (const std::string &dependency : translation.dependencies)
      dependencies.push_back(fs::absolute(dependency));
    return translation;
  }

  void write(const Translation &translation, const Path &output,
             const std::vector<Path> &dependencies) const {
    std::vector<OutputFile> files = {{output, translation.deviceCode}};
    if (output != "/dev/null")
      files.push_back(
          {Path(output).replace_extension(hostExtension(language_)), translation.hostCode});
    if (!options_.depfile.empty())
      files.push_back({options_.depfile, makeRule(files, dependencies)});
    for (auto file = files.begin(); file != files.end(); ++file) {
      for (const Path &input : dependencies)
        if (isSameFile(file->path, input))
          throw Error(fmt::format("the output '{}' would overwrite an input", file->path.string()));
      for (auto other = files.begin(); other != file; ++other)
        if (fs::weakly_canonical(fs::absolute(other->path)) ==
            fs::weakly_canonical(fs::absolute(file->path)))
          throw Error(fmt::format("two outputs would go to '{}'", file->path.string()));
    }
    writeFiles(files);
  }

  const TranslatorOptions &options_;
  CompileCommand command_;
  CompilerArguments arguments_;
  Language language_ = Language::Other;
};

std::vector<SourceJob> jobsOf(const TranslatorOptions &options) {
  std::vector<CompileCommand> commands;
  if (options.buildFolder.empty()) {
    for (const std::string &source : options.sources)
      commands.push_back({source, fs::current_path()});
  } else {
    commands = readCompileCommands(options.buildFolder, options.sources);
  }
  std::vector<SourceJob> jobs;
  for (CompileCommand &command : commands) {
    append(command.arguments, options.compilerFlags);
    if (options.buildFolder.empty()) command.arguments.push_back(command.source);
    SourceJob job(options, command);
    // A whole database may list assembly and other languages too.
    if (job.isCOrCxx() || !options.sources.empty()) jobs.push_back(std::move(job));
  }
  return jobs;
}

Path commonFolder(const std::vector<SourceJob> &jobs) {
  Path common = jobs.front().source().parent_path();
  for (const SourceJob &job : jobs)
    while (*job.source().lexically_relative(common).begin() == "..") common = common.parent_path();
  return common;
}

/// The outputs mirror the sources' folders, and keep their extensions so that none collide.
bool runAll(const std::vector<SourceJob> &jobs, const TranslatorOptions &options) {
  if (jobs.empty()) throw Error("the compilation database lists no C or C++ file");
  if (!options.depfile.empty()) throw Error("--depfile takes a single source");
  const Path common = commonFolder(jobs);
  bool succeeded = true;
  std::size_t started = 0;
  for (const SourceJob &job : jobs) {
    const Path name = job.source().lexically_relative(common);
    fmt::print(stderr, "[{}/{}] {}\n", ++started, jobs.size(), name.string());
    Path output = options.output;
    if (!output.empty() && output != "-") {
      output /= name.string() + ".cu";
      fs::create_directories(output.parent_path());
    }
    succeeded &= reportingErrors("looplift", [&] { return job.run(output) ? 0 : 1; }) == 0;
  }
  return succeeded;
}

} // namespace

int translatorMain(const Words &words) {
  return runAsProgram("looplift", [&words] {
    const std::optional<TranslatorOptions> options = parseTranslatorOptions(words);
    if (!options) return 0;
    const std::vector<SourceJob> jobs = jobsOf(*options);
    const bool succeeded =
        options->sources.size() == 1 ? jobs.front().run(options->output) : runAll(jobs, *options);
    return succeeded ? 0 : 1;
  });
}

} // namespace looplift::driver
