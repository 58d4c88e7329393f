// Device memory for the length of one product.
#pragma once

#include "looplift/detail/temporary_buffer.hpp"

#include <list>

namespace looplift::contraction {

class Scratch {
public:
  explicit Scratch(Region &region) : region_(region) {}

  /// Null if there is no room.
  char *take(std::size_t bytes) { return buffers_.emplace_back(region_, bytes).memory; }

private:
  Region &region_;
  std::list<detail::TemporaryBuffer> buffers_;
};

} // namespace looplift::contraction
