#include "Driver/System/Process.h"

#include "Driver/System/Error.h"
#include "Driver/System/Interrupts.h"

#include <fmt/core.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/Program.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace looplift::driver {
namespace {

std::string responseText(llvm::ArrayRef<llvm::StringRef> words) {
  std::string text;
  for (const llvm::StringRef word : words) {
    text += '"';
    for (const char letter : word) {
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter;
    }
    text += "\"\n";
  }
  return text;
}

Words without(Words environment, const std::string &name) {
  std::erase_if(environment, [&name](const auto &entry) { return entry.starts_with(name + '='); });
  return environment;
}

} // namespace

Words expandResponseFiles(const Words &words) {
  llvm::SmallVector<const char *> expanded;
  for (const std::string &word : words) expanded.push_back(word.c_str());
  llvm::BumpPtrAllocator allocator;
  llvm::cl::ExpansionContext context(allocator, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = context.expandResponseFiles(expanded))
    throw Error(llvm::toString(std::move(error)));
  return {expanded.begin(), expanded.end()};
}

Path findProgram(const std::string &name) {
  const auto program = llvm::sys::findProgramByName(name);
  if (!program) throw Error(fmt::format("cannot find the program '{}'", name));
  return *program;
}

Words userEnvironment() {
  Words environment;
  for (char **entry = environ; *entry; ++entry) environment.emplace_back(*entry);
  return environment;
}

Words helperEnvironment() {
  return without(without(userEnvironment(), "DEPENDENCIES_OUTPUT"), "SUNPRO_DEPENDENCIES");
}

Words withVariable(Words environment, const std::string &name, const std::string &value) {
  environment = without(std::move(environment), name);
  environment.push_back(name + '=' + value);
  return environment;
}

Process::Process(const Words &command, const Path &log, const Words &environment)
    : name_(command.front()) {
  const std::string program = findProgram(name_);
  std::vector<llvm::StringRef> words(command.begin(), command.end());
  std::string responseWord;
  if (!llvm::sys::commandLineFitsWithinSystemLimits(program, words)) {
    const Path file = responseFolder_.emplace().path() / "arguments";
    writeFiles({{file, responseText(llvm::ArrayRef(words).drop_front())}});
    responseWord = "@" + file.string();
    words = {command.front(), responseWord};
  }

  std::vector<std::optional<llvm::StringRef>> redirects;
  if (!log.empty()) redirects = {std::nullopt, log.native(), log.native()};
  const std::vector<llvm::StringRef> variables(environment.begin(), environment.end());
  std::string message;
  bool failed = false;
  const auto hold = holdInterrupts();
  id_ = llvm::sys::ExecuteNoWait(program, words, variables, redirects, 0, &message, &failed).Pid;
  if (failed) throw Error(fmt::format("cannot run '{}': {}", name_, message));
}

Process::~Process() { waitForStatus(); }

int Process::wait() {
  const int status = waitForStatus();
  const auto hold = holdInterrupts();
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  // Its reader has seen enough, as `head` does.
  if (WTERMSIG(status) == SIGPIPE) return 128 + SIGPIPE;
  throw Error(fmt::format("'{}' was ended by a signal: {}", name_, strsignal(WTERMSIG(status))));
}

int Process::waitForStatus() {
  if (!status_) {
    int status = 0;
    const bool isKnown = llvm::sys::RetryAfterSignal(-1, ::waitpid, id_, &status, 0) >= 0;
    status_ = isKnown ? status : W_EXITCODE(1, 0);
  }
  return *status_;
}

} // namespace looplift::driver
