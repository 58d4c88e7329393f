#include "Harness.h"

#include "boundary/libc/Process.h"
#include "memory/mirrors/Lock.h"
#include "trace/Counters.h"
#include "trace/Report.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace looplift::test {
namespace {

struct Case {
  std::string suite;
  std::string name;
  void (*run)();
};

std::vector<Case> &cases() {
  static std::vector<Case> all;
  return all;
}

thread_local std::string currentContext;

} // namespace

bool addCase(const char *suite, const char *name, void (*run)()) {
  cases().push_back({suite, suite + std::string(".") + name, run});
  return true;
}

void failCheck(const char *file, int line, const char *condition) {
  std::fprintf(stderr, "%s:%d: failed: %s (%s)\n", file, line, condition, currentContext.c_str());
  std::fflush(nullptr);
  // Not 1, with which the runtime ends a program.
  std::_Exit(2);
}

void setContext(const std::string &context) { currentContext = context; }

Counts takeCounts() {
  // Reads before this point may fault, and so count.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return {counters.kernels.exchange(0),       counters.libraryCalls.exchange(0),
          counters.bytesToDevice.exchange(0), counters.bytesToHost.exchange(0),
          counters.hostFallbacks.exchange(0), counters.graphLaunches.exchange(0)};
}

Outcome runProcess(const char *name, std::vector<std::string> variables) {
  std::vector<char *> environment;
  for (std::string &variable : variables) environment.push_back(variable.data());
  for (char **inherited = environ; *inherited; ++inherited) environment.push_back(*inherited);
  environment.push_back(nullptr);
  std::string program = "/proc/self/exe";
  std::string argument = name;
  const std::array<char *, 3> arguments{program.data(), argument.data(), nullptr};

  std::array<int, 2> ends{};
  CHECK(pipe(ends.data()) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  CHECK(posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(),
                    environment.data()) == 0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  Outcome outcome{};
  std::array<char, 4096> buffer{};
  for (long got = 0; (got = read(ends[0], buffer.data(), buffer.size())) > 0;)
    outcome.errors.append(buffer.data(), got);
  close(ends[0]);
  CHECK(waitpid(child, &outcome.status, 0) == child);
  outcome.status = WIFEXITED(outcome.status) ? WEXITSTATUS(outcome.status) : -1;
  setContext(argument + " wrote: " + outcome.errors);
  return outcome;
}

} // namespace looplift::test

int main(int count, char **arguments) {
  using namespace looplift;
  const std::string wanted = count == 2 ? arguments[1] : "";
  // Cases of the suite Child are run by other cases, and start the device only if they use it.
  const bool child = wanted.starts_with("Child.");
  if (const char *reason = child ? nullptr : boundary::readyDevice(*LockedMirrors())) {
    std::printf("skipped: %s\n", reason);
    return 77;
  }
  int passed = 0;
  for (const test::Case &each : test::cases()) {
    if (each.suite != wanted && each.name != wanted) continue;
    test::takeCounts();
    test::setContext(each.name);
    each.run();
    if (!child) std::printf("passed %s\n", each.name.c_str());
    ++passed;
  }
  if (passed == 0) std::fprintf(stderr, "no test is called '%s'\n", wanted.c_str());
  return passed > 0 ? 0 : 2;
}
