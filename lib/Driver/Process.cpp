#include "Driver/Process.h"

#include "Driver/Error.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/Program.h>

#include <sys/wait.h>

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

Process::Process(const Words &command, const Path &log) {
  const auto program = llvm::sys::findProgramByName(command.front());
  if (!program) throw Error(fmt::format("cannot find the program '{}'", command.front()));

  std::vector<llvm::StringRef> words(command.begin(), command.end());
  std::string responseWord;
  if (!llvm::sys::commandLineFitsWithinSystemLimits(*program, words)) {
    const Path file = responseFolder_.emplace().path() / "arguments";
    writeFiles({{file, responseText(llvm::ArrayRef(words).drop_front())}});
    responseWord = "@" + file.string();
    words = {command.front(), responseWord};
  }

  std::vector<std::optional<llvm::StringRef>> redirects;
  if (!log.empty()) redirects = {std::nullopt, log.native(), log.native()};
  std::string message;
  bool failed = false;
  id_ =
      llvm::sys::ExecuteNoWait(*program, words, std::nullopt, redirects, 0, &message, &failed).Pid;
  if (failed) throw Error(fmt::format("cannot run '{}': {}", command.front(), message));
}

Process::~Process() { wait(); }

int Process::wait() {
  if (!status_) {
    int status = 0;
    if (llvm::sys::RetryAfterSignal(-1, ::waitpid, id_, &status, 0) < 0)
      status_ = 1;
    else
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return *status_;
}

} // namespace looplift::driver
