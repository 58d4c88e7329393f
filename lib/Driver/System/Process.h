// Running other programs, with no shell in between.
#pragma once

#include "Driver/System/Files.h"

#include <optional>

namespace looplift::driver {

using Words = std::vector<std::string>;

inline void append(Words &words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// Replaces each `@file` with the words in that file, as GCC does.
Words expandResponseFiles(const Words &words);

/// Looks on the PATH for a name with no slash, and throws if it is not there.
Path findProgram(const std::string &name);

/// This program's own, as `NAME=value`.
Words userEnvironment();
/// The same without DEPENDENCIES_OUTPUT and SUNPRO_DEPENDENCIES, since each run of GCC that sees
/// them adds to the user's dependency file.
Words helperEnvironment();
Words withVariable(Words environment, const std::string &name, const std::string &value);

/// A running program. Its owner waits for it at the latest when it goes.
class Process {
public:
  /// With a `log`, both of its output streams go to that file.
  explicit Process(const Words &command, const Path &log = {},
                   const Words &environment = helperEnvironment());
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process();

  /// The exit status. Throws if the program was killed.
  int wait();

private:
  /// As `waitpid` gives it.
  int waitForStatus();

  std::string name_;
  std::optional<TemporaryFolder> responseFolder_;
  int id_ = 0;
  std::optional<int> status_;
};

inline int run(const Words &command, const Path &log = {}) { return Process(command, log).wait(); }
/// For the one command that does what the user asked of the compiler.
inline int runForUser(const Words &command, const Path &log = {}) {
  return Process(command, log, userEnvironment()).wait();
}

} // namespace looplift::driver
