// Running other programs, with no shell in between.
#pragma once

#include "Driver/Files.h"

#include <optional>

namespace looplift::driver {

using Words = std::vector<std::string>;

inline void append(Words &words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// Replaces each `@file` with the words in that file, as GCC does.
Words expandResponseFiles(const Words &words);

/// A running program. Its owner waits for it at the latest when it goes.
class Process {
public:
  /// With a `log`, both of its output streams go to that file.
  explicit Process(const Words &command, const Path &log = {});
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process();

  /// The exit status, or 128 plus the number of the signal that ended it.
  int wait();

private:
  std::optional<TemporaryFolder> responseFolder_;
  int id_ = 0;
  std::optional<int> status_;
};

inline int run(const Words &command, const Path &log = {}) { return Process(command, log).wait(); }

} // namespace looplift::driver
