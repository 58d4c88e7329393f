// The LOOPLIFT_ environment variables.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <limits>
#include <string>

namespace looplift {

enum class Offload { Auto, Always, Never };

struct Settings {
  Offload offload = Offload::Auto;
  /// No page is guarded, and every region brings its results home.
  bool eager = false;
  bool debug = false;
  bool verify = false;
  /// Products of floats may round their inputs to TF32.
  bool tf32 = false;
  std::string statsFile;
  std::string profileFile;
  std::size_t memoryLimit = std::numeric_limits<std::size_t>::max();
  /// The number that an MPI launcher gave this process among those on its machine.
  std::size_t localRank = 0;
  /// Children that it forks leave the reports to this process.
  pid_t process = getpid();

  bool profiling() const { return !profileFile.empty(); }
};

/// Read on first use. A bad value ends the program with a message that names the variable.
const Settings &settings();

} // namespace looplift
