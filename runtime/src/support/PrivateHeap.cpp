#include "support/PrivateHeap.h"

#include "support/Interval.h"
#include "support/KernelCall.h"

#include <array>
#include <atomic>
#include <memory_resource>
#include <mutex>
#include <thread>

namespace looplift {
namespace {

class SystemPages : public std::pmr::memory_resource {
  void *do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void *block = mapPages(bytes);
    if (!block) throw std::bad_alloc();
    if (bytes >= hugePageBytes) kernelCall(SYS_madvise, block, bytes, MADV_HUGEPAGE);
    return block;
  }
  void do_deallocate(void *block, std::size_t bytes, std::size_t /*alignment*/) override {
    kernelCall(SYS_munmap, block, bytes);
  }
  bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
};

struct LockedPool {
  void lock() {
    while (busy.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { busy.clear(std::memory_order_release); }

  SystemPages pages;
  /// The pool aligns its chunks as its largest block, and the system gives no more than a page.
  std::pmr::unsynchronized_pool_resource pool{{0, pageBytes}, &pages};
  std::atomic_flag busy;
};

LockedPool &poolOf(Heap heap) {
  return immortal<std::array<LockedPool, 2>>()[static_cast<int>(heap)];
}

} // namespace

void *allocatePrivately(Heap heap, std::size_t bytes) {
  LockedPool &from = poolOf(heap);
  const std::scoped_lock lock(from);
  return from.pool.allocate(bytes);
}

void freePrivately(Heap heap, void *block, std::size_t bytes) {
  LockedPool &from = poolOf(heap);
  const std::scoped_lock lock(from);
  from.pool.deallocate(block, bytes);
}

} // namespace looplift
