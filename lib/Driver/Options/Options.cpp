#include "Driver/Options/Options.h"

#include "Driver/Options/Manual.h"
#include "Driver/System/Error.h"
#include "Frontend/Directives/Treatments.h"
#include "Transforms/Pipeline.h"

#include <CLI/CLI.hpp>
#include <clang/Basic/Version.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstdlib>

namespace looplift::driver {
namespace {

constexpr const char *translatorExamples = R"(Examples:
  looplift heat.c -o heat.cu -- -Iinclude -DN=512   write heat.cu and heat.host.c
  looplift heat.c --explain                         only say where each loop goes
  looplift -p build -o lifted                       translate all of build/compile_commands.json

To translate, compile and link in one step, use looplift-cc or looplift-c++.)";

constexpr const char *compilerExamples = R"(Every other argument goes to the host compiler.

Examples:
  looplift-cc -O2 heat.c -o heat --looplift-explain
  looplift-c++ -O2 -c solver.cpp --looplift-arch=sm_90
  make CC="looplift-cc --looplift-device=emulated")";

constexpr const char *reportExamples = R"(Examples:
  LOOPLIFT_PROFILE=profile.json ./heat              write a profile
  looplift-report profile.json                      print what to change
  looplift-report profile.json.* -o report.html     write a page for all ranks of an MPI job)";

std::string version() {
  return fmt::format("looplift {}\nusing {}", LOOPLIFT_VERSION, clang::getClangFullVersion());
}

void addTranslationOptions(CLI::App &app, const std::string &prefix, TranslationOptions &options) {
  app.set_version_flag(prefix + "version", version, "Print the versions of looplift and Clang");
  app.add_flag(prefix + "explain{text}", options.explain,
               "Say where each loop goes and why; =json for tools")
      ->check(CLI::IsMember({"text", "json"}));
  app.add_flag(prefix + "require-offload", options.requireOffload,
               "Make it an error for an annotated loop to stay on the host");
  app.add_flag(prefix + "exact-arithmetic", options.exactArithmetic,
               "Keep the order of floating-point sums, and fuse no multiplies and adds");
  app.add_flag(prefix + "no-transitions", options.noTransitions,
               "Leave host loops, fills and copies as they are; page faults fetch their data");
  app.add_flag(prefix + "as-written", options.asWritten,
               "Run the bodies of parallel loops as they stand, without analysing them");
  // Tests use these to see the drivers' remarks without building, and what follows a fault.
  app.add_flag(prefix + "links-later", options.linksLater)->group("");
  app.add_flag(prefix + "inject-fault", options.injectsFault)->group("");
  app.add_option(prefix + "print-after", options.printAfter, "Print the IR after this pass")
      ->check(CLI::IsMember(transforms::passNames()) | CLI::IsMember({"all"}));
  app.add_option(prefix + "host-compiler", options.hostCompiler,
                 "The compiler of host code (default: $LOOPLIFT_CC or cc, $LOOPLIFT_CXX or c++)")
      ->type_name("PROGRAM");
}

Manual manualOf(const CLI::App &app) {
  Manual manual{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option *option : app.get_options()) {
    if (option->get_group().empty()) continue;
    // CLI11 gives the choices only as part of the type, as in `TEXT:{a,b}`.
    const std::string type = option->get_type_name();
    Manual::Option &entry = manual.options.emplace_back(
        Manual::Option{option->get_positional() ? "" : option->get_name(),
                       option->get_expected_max() == 0 ? "" : type.substr(0, type.find(':')),
                       option->get_description()});
    for (llvm::StringRef rest = type; !(rest = rest.split('{').second).empty();)
      for (const llvm::StringRef choice : llvm::split(rest.split('}').first, ','))
        entry.choices.push_back(choice.str());
  }
  return manual;
}

bool parse(CLI::App &app, const std::string &prefix, const Words &words) {
  // The build makes these for the packages.
  for (const auto &[name, write] :
       {std::pair("manual-page", &Manual::page), std::pair("bash-completion", &Manual::completion)})
    if (words == Words{prefix + name})
      return printToStandardOutput((manualOf(app).*write)()), false;
  try {
    app.parse(Words(words.rbegin(), words.rend()));
    return true;
  } catch (const CLI::Success &request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError &error) {
    throw Error(fmt::format("{}; see {} --help", error.what(), app.get_name()));
  }
}

std::string checkArchitecture(const std::string &name) {
  const bool isValid = name.size() > 4 && name.starts_with("sm_") &&
                       name.find_first_not_of("0123456789af", 3) == std::string::npos;
  return isValid ? "" : fmt::format("'{}' is not of the form sm_90", name);
}

} // namespace

std::string TranslationOptions::hostCompilerFor(Language language) const {
  if (!hostCompiler.empty()) return hostCompiler;
  const bool isC = language == Language::C;
  const char *chosen = std::getenv(isC ? "LOOPLIFT_CC" : "LOOPLIFT_CXX");
  if (chosen && *chosen) return chosen;
  return isC ? "cc" : "c++";
}

std::optional<TranslatorOptions> parseTranslatorOptions(const Words &words) {
  TranslatorOptions options;
  CLI::App app("Translates annotated C and C++ loops to CUDA. Compiler flags follow `--`.",
               "looplift");
  app.footer(translatorExamples);
  app.option_defaults()->take_last();
  app.add_option("sources", options.sources, "C or C++ files")->type_name("FILE")->take_all();
  app.add_option("-o", options.output,
                 "The file for the kernels, or - to print them; a folder for several sources")
      ->type_name("OUT.cu");
  app.add_option("-p", options.buildFolder, "Take flags from compile_commands.json in this folder")
      ->type_name("BUILD_DIR");
  app.add_option("--depfile", options.depfile, "Write the outputs' dependencies, for Make or Ninja")
      ->type_name("FILE")
      ->needs("-o");
  addTranslationOptions(app, "--", options);
  app.add_flag_callback(
      "--list-directives",
      [] {
        throw CLI::CallForVersion(llvm::StringRef(frontend::describeTreatments()).rtrim().str(), 0);
      },
      "Print what becomes of each OpenMP and OpenACC directive and clause");

  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end()) options.compilerFlags = expandResponseFiles({dashes + 1, words.end()});
  if (!parse(app, "--", {words.begin(), dashes})) return std::nullopt;
  if (options.sources.empty() && options.buildFolder.empty())
    throw Error("no input files; see looplift --help");
  return options;
}

std::optional<CompilerOptions> parseCompilerOptions(const std::string &program,
                                                    const Words &words) {
  CompilerOptions options;
  CLI::App app("Translates annotated loops, then compiles and links as the host compiler would.",
               program);
  app.footer(compilerExamples);
  app.set_help_flag("--help", "Print this help");
  app.option_defaults()->take_last();
  const std::string prefix = "--looplift-";
  app.add_option(prefix + "device", options.device, "Where kernels run (default: cuda)")
      ->check(CLI::IsMember({"cuda", "emulated"}));
  app.add_option(prefix + "arch", options.architectures,
                 "GPUs to compile for (default: sm_90, and PTX for sm_75 and later)")
      ->type_name("sm_NN,...")
      ->delimiter(',')
      ->take_all()
      ->check(checkArchitecture);
  app.add_option(prefix + "nvcc", options.nvcc, "The compiler of kernels")
      ->type_name("PATH")
      ->envname("LOOPLIFT_NVCC");
  app.add_flag(prefix + "no-fma", options.noFma, "Do not fuse multiplies and adds in kernels");
  app.add_option(prefix + "keep", options.keepFolder, "Leave the generated sources in this folder")
      ->type_name("FOLDER");
  app.add_option(prefix + "only", options.onlySources, "Translate no source but those so named")
      ->type_name("FILE")
      ->take_all();
  app.add_flag(prefix + "summary", options.summarises,
               "End a link with a count of the loops lifted and left");
  app.add_flag(prefix + "check-setup", options.checksSetUp,
               "Say which compilers, toolkit, driver and card are found, and run a kernel");
  addTranslationOptions(app, prefix, options);

  Words own;
  for (const std::string &word : expandResponseFiles(words)) {
    // As a launcher in CMake, the driver gets the compiler's name as a word of its own.
    const bool isValue = !own.empty() && own.back() == prefix + "host-compiler";
    const bool isOwn = isValue || word.starts_with(prefix) || word == "--help";
    (isOwn ? own : options.compilerWords).push_back(word);
  }
  if (!parse(app, prefix, own)) return std::nullopt;
  return options;
}

std::optional<ReportOptions> parseReportOptions(const Words &words) {
  ReportOptions options;
  CLI::App app("Says why a program is slow, from the profile that LOOPLIFT_PROFILE writes.",
               "looplift-report");
  app.footer(reportExamples);
  app.set_version_flag("--version", version, "Print the versions of looplift and Clang");
  app.add_option("profiles", options.profiles, "One for each rank")
      ->type_name("PROFILE")
      ->required();
  app.add_option("-o", options.output, "Write a page, instead of printing a summary")
      ->type_name("REPORT.html");
  app.add_option("--sources", options.sourceFolders, "Also look for source files in this folder")
      ->type_name("FOLDER")
      ->allow_extra_args(false);
  if (!parse(app, "--", words)) return std::nullopt;
  return options;
}

} // namespace looplift::driver
