// The LOOPLIFT_ environment variables.
#pragma once

#include <cstddef>
#include <limits>
#include <string>

namespace looplift {

enum class Offload { Auto, Always, Never };

struct Settings {
  Offload offload = Offload::Auto;
  bool debug = false;
  std::string statsFile;
  std::size_t memoryLimit = std::numeric_limits<std::size_t>::max();
};

/// Read on first use. A bad value ends the program with a message that names the variable.
const Settings &settings();

} // namespace looplift
