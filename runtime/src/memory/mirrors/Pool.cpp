#include "memory/mirrors/Pool.h"

#include "device/Device.h"
#include "trace/Settings.h"
#include "trace/profile/Profile.h"

#include <algorithm>

namespace looplift {

Pool::Buffer Pool::take(std::size_t bytes) {
  ++takes_;
  const auto fit = idle_.lower_bound(bytes);
  if (fit != idle_.end() && fit->first <= bytes + bytes / 4) {
    const Buffer buffer{fit->second, fit->first};
    idle_.erase(fit);
    idleBytes_ -= buffer.bytes;
    device::recycle(buffer.memory, buffer.bytes);
    return buffer;
  }
  // Buffers of sizes that the program has outgrown must not fill the card.
  constexpr std::size_t alwaysKept = 64 << 20;
  mostUsed_ = std::max(mostUsed_, held_ - idleBytes_ + bytes);
  while (idleBytes_ > std::max(mostUsed_, alwaysKept)) release(idle_.begin());

  char *memory = allocate(bytes);
  while (!memory && shrink()) memory = allocate(bytes);
  return {memory, bytes};
}

void Pool::give(Buffer buffer) {
  if (!buffer.memory) return;
  idle_.emplace(buffer.bytes, buffer.memory);
  idleBytes_ += buffer.bytes;
}

bool Pool::shrink() {
  if (idle_.empty()) return false;
  release(std::prev(idle_.end()));
  return true;
}

void Pool::release(Idle::iterator buffer) {
  device::release(buffer->second);
  held_ -= buffer->first;
  idleBytes_ -= buffer->first;
  idle_.erase(buffer);
}

bool Pool::leavesHeadroom(std::size_t bytes) {
  // Asking takes longer than a small allocation.
  constexpr std::size_t mostCredit = 16 << 20;
  if (bytes > credit_) credit_ = std::max(device::freeBytes(), headroom) - headroom;
  const bool fits = bytes <= credit_;
  credit_ = std::min(fits ? credit_ - bytes : credit_, mostCredit);
  return fits;
}

char *Pool::allocate(std::size_t bytes) {
  const profile::Scope scope(ActivityKind::Allocation, "", bytes);
  if (bytes > settings().memoryLimit - held_ || !leavesHeadroom(bytes)) return nullptr;
  auto *memory = static_cast<char *>(device::allocate(bytes));
  if (memory) held_ += bytes;
  return memory;
}

} // namespace looplift
