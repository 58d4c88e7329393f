#include "Pool.h"

#include "Device.h"
#include "Settings.h"

namespace looplift {

Pool::Buffer Pool::take(std::size_t bytes) {
  const auto fit = idle_.lower_bound(bytes);
  if (fit != idle_.end() && fit->first <= bytes + bytes / 4) {
    const Buffer buffer{fit->second, fit->first};
    idle_.erase(fit);
    device::recycle(buffer.memory, buffer.bytes);
    return buffer;
  }
  char *memory = allocate(bytes);
  while (!memory && !idle_.empty()) {
    const auto largest = std::prev(idle_.end());
    device::release(largest->second);
    held_ -= largest->first;
    idle_.erase(largest);
    memory = allocate(bytes);
  }
  return {memory, bytes};
}

void Pool::give(Buffer buffer) {
  if (buffer.memory) idle_.emplace(buffer.bytes, buffer.memory);
}

char *Pool::allocate(std::size_t bytes) {
  if (bytes > settings().memoryLimit - held_) return nullptr;
  auto *memory = static_cast<char *>(device::allocate(bytes));
  if (memory) held_ += bytes;
  return memory;
}

} // namespace looplift
