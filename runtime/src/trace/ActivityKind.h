#pragma once

#include <cstdint>

namespace looplift {

struct ActivityKind {
  enum Kind : std::uint8_t { Kernel, LibraryCall, ToDevice, ToHost, OnDevice };
};

} // namespace looplift
