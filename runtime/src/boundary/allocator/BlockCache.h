// A thread's small blocks, kept from free for its next malloc of that size. A hit saves about what
// recording a block costs, so host code allocates as fast as it does without looplift.
#pragma once

#include "memory/host/HeapBlocks.h"

#include <array>

namespace looplift::boundary {

class BlockCache {
public:
  /// The allocator's blocks must be usable to a whole number of words.
  static void start(void *(*allocate)(std::size_t), void (*release)(void *));

  /// Null if the thread has no block of that many words.
  static void *take(std::size_t words) {
    BlockCache &cache = *own_;
    return cache.counts_[words] == 0 ? nullptr : cache.blocks_[words][--cache.counts_[words]];
  }
  /// False if there is no room.
  static bool keep(void *block, std::size_t words) {
    BlockCache &cache = *own_;
    if (cache.counts_[words] >= cache.depth_) return false;
    cache.blocks_[words][cache.counts_[words]++] = block;
    return true;
  }
  static bool isAbsent() { return own_ == &absent_; }
  /// Gives the thread a cache, or a closed one if caches are off.
  static void create();
  /// Hands the thread's blocks to the allocator.
  static void flush();

private:
  static constexpr unsigned char fullDepth = 16;

  static void close(void *cache);

  unsigned char depth_;
  std::array<unsigned char, heap::longCode> counts_;
  std::array<std::array<void *, fullDepth>, heap::longCode> blocks_;

  /// These have no room, which saves each call a test.
  static BlockCache absent_, closed_;
  [[gnu::tls_model("initial-exec")]] static inline thread_local BlockCache *own_ = &absent_;
};

} // namespace looplift::boundary
