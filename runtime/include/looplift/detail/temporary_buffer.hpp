// Device memory for the kernels of one skeleton.
#pragma once

#include "looplift/region.hpp"

namespace looplift::detail {

/// Work is ordered, so the memory may go back to the pool while kernels still use it.
class TemporaryBuffer {
public:
  TemporaryBuffer(Region &region, std::size_t bytes);
  TemporaryBuffer(const TemporaryBuffer &) = delete;
  TemporaryBuffer &operator=(const TemporaryBuffer &) = delete;
  ~TemporaryBuffer();

  /// Null if there is no room, or none was asked for.
  char *memory = nullptr;

private:
  Region &region_;
  std::size_t bytes_ = 0;
};

} // namespace looplift::detail
