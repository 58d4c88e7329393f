// Device memory, kept for reuse and held within LOOPLIFT_MEMORY_LIMIT.
#pragma once

#include "support/PrivateHeap.h"

namespace looplift {

class Pool {
public:
  struct Buffer {
    char *memory = nullptr;
    std::size_t bytes = 0;
  };

  /// The buffer's memory is null if there is no room.
  Buffer take(std::size_t bytes);
  void give(Buffer buffer);
  std::size_t held() const { return held_; }

private:
  using Idle = std::multimap<std::size_t, char *, std::less<>,
                             PrivateAllocator<std::pair<const std::size_t, char *>>>;
  char *allocate(std::size_t bytes);
  void release(Idle::iterator buffer);

  Idle idle_;
  std::size_t idleBytes_ = 0;
  std::size_t mostUsed_ = 0;
  std::size_t held_ = 0;
};

} // namespace looplift
