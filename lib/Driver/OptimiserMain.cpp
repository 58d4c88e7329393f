// `looplift-opt`: reads the IR as text, runs passes on it, and prints it.
#include "CodeGen/Cxx.h"
#include "Driver/System/Error.h"
#include "Driver/System/Memory.h"
#include "Driver/System/Program.h"
#include "Driver/Tools.h"
#include "IR/Text/Parse.h"
#include "IR/Text/Print.h"
#include "Transforms/Pipeline.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace looplift::driver {
namespace {

/// Throws ir::ParseError, also for a region that a pass cannot take.
std::string transform(const std::string &text, const Words &passes) {
  std::string result;
  for (const auto &[region, line] : ir::parse(text)) {
    transforms::PassState state{*region, analysis::Solver(), codegen::describe};
    try {
      for (const std::string &pass : passes) transforms::runPass(state, pass);
      result += ir::print(*region);
    } catch (const ir::Refusal &refusal) {
      result += fmt::format("// The region stays on the host because {} [{}]\n", refusal.message,
                            refusal.name);
    } catch (const std::exception &error) {
      throw ir::ParseError{line, 1, error.what()};
    }
  }
  return result;
}

} // namespace

int optimiserMain(const Words &words) {
  return runAsProgram("looplift-opt", [&words] {
    std::string file;
    Words passes;
    CLI::App app("Runs passes on the IR that 'looplift --print-after' prints.", "looplift-opt");
    app.add_option("file", file, "The IR, or - for standard input")->required();
    app.add_option("--pass", passes, "A pass to run; they run in the order given")
        ->allow_extra_args(false)
        ->check(CLI::IsMember(transforms::passNames()));
    try {
      app.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError &error) {
      return app.exit(error) == 0 ? 0 : 1;
    }
    const std::string text = readFile(file);
    std::string result;
    std::optional<ir::ParseError> fault;
    if (!runOnDeepStack([&] {
          try {
            result = transform(text, passes);
          } catch (const ir::ParseError &error) {
            fault = error;
          }
        }))
      throw Error(fmt::format("a pass crashed on '{}'", file));
    if (fault)
      fmt::print(stderr, "{}:{}:{}: error: {}\n", file, fault->line, fault->column, fault->message);
    fmt::print("{}", result);
    return fault ? 1 : 0;
  });
}

} // namespace looplift::driver
