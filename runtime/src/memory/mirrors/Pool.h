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

  /// This much of the card is left for what CUDA and cuBLAS load as they need it.
  static constexpr std::size_t headroom = 256 << 20;

  /// The buffer's memory is null if there is no room.
  Buffer take(std::size_t bytes);
  void give(Buffer buffer);
  /// Gives an idle buffer back to the device. False if there is none.
  bool shrink();
  std::size_t held() const { return held_; }

  /// Counts the calls of `take`.
  unsigned long takes() const { return takes_; }

private:
  unsigned long takes_ = 0;
  using Idle = std::multimap<std::size_t, char *, std::less<>,
                             PrivateAllocator<std::pair<const std::size_t, char *>>>;
  bool leavesHeadroom(std::size_t bytes);
  char *allocate(std::size_t bytes);
  void release(Idle::iterator buffer);

  Idle idle_;
  std::size_t idleBytes_ = 0;
  std::size_t mostUsed_ = 0;
  std::size_t held_ = 0;
  /// What may be allocated before the device is asked again how much it has left.
  std::size_t credit_ = 0;
};

} // namespace looplift
