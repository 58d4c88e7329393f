#include "looplift/detail/temporary_buffer.hpp"

#include "region/RegionState.h"

#include <bit>

namespace looplift::detail {

TemporaryBuffer::TemporaryBuffer(Region &region, std::size_t bytes) : region_(region) {
  if (bytes == 0) return;
  // Few sizes, or a product that grows with each step would leave a buffer behind each time.
  const std::size_t unit = std::max<std::size_t>(std::bit_floor(bytes) / 4, 1);
  const Pool::Buffer buffer = region.state().mirrors().take((bytes + unit - 1) / unit * unit);
  memory = buffer.memory;
  bytes_ = buffer.bytes;
}

TemporaryBuffer::~TemporaryBuffer() { region_.state().mirrors().give({memory, bytes_}); }

} // namespace looplift::detail
