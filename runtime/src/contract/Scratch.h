// Device memory for the length of one product.
#pragma once

#include "../RegionState.h"

#include <bit>

namespace looplift::contraction {

/// Work is ordered, so the memory may go back to the pool while kernels still use it.
class Scratch {
public:
  explicit Scratch(Region &region) : mirrors_(region.state().mirrors()) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    for (const Pool::Buffer buffer : buffers_) mirrors_.give(buffer);
  }

  /// Null if there is no room.
  char *take(std::size_t bytes) {
    // Few sizes, or a product that grows with each step would leave a buffer behind each time.
    const std::size_t unit = std::max<std::size_t>(std::bit_floor(bytes) / 4, 1);
    return buffers_.emplace_back(mirrors_.take((bytes + unit - 1) / unit * unit)).memory;
  }

private:
  Mirrors &mirrors_;
  std::vector<Pool::Buffer> buffers_;
};

} // namespace looplift::contraction
