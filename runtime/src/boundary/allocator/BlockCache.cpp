#include "boundary/allocator/BlockCache.h"

#include <pthread.h>

namespace looplift::boundary {
namespace {

std::atomic<void *(*)(std::size_t)> allocateBlock = nullptr;
void (*releaseBlock)(void *) = nullptr;
pthread_key_t threadEnd;

} // namespace

BlockCache BlockCache::absent_;
BlockCache BlockCache::closed_;

void BlockCache::start(void *(*allocate)(std::size_t), void (*release)(void *)) {
  if (pthread_key_create(&threadEnd, close) != 0) return;
  releaseBlock = release;
  allocateBlock = allocate;
  own_ = &absent_;
}

void BlockCache::create() {
  own_ = &closed_;
  const auto allocate = allocateBlock.load();
  auto *cache = static_cast<BlockCache *>(allocate ? allocate(sizeof(BlockCache)) : nullptr);
  if (!cache) return;
  cache->counts_ = {};
  cache->depth_ = fullDepth;
  own_ = cache;
  if (pthread_setspecific(threadEnd, cache) != 0) close(cache);
}

void BlockCache::flush() {
  for (std::size_t words = 0; words < heap::longCode; ++words)
    while (void *block = take(words)) releaseBlock(block);
}

void BlockCache::close(void *cache) {
  flush();
  own_ = &closed_;
  releaseBlock(cache);
}

} // namespace looplift::boundary
