#include "memory/faults/StackArrays.h"

#include "looplift/host.h"
#include "memory/faults/HostAccess.h"

namespace looplift::stack {
namespace {

template <class Test> void leaveFromFirst(Test mayBeLeft) {
  ThreadState &thread = ThreadState::own();
  const auto *end = thread.arrays.cbegin() + thread.arrayCount;
  const auto *first = std::find_if(thread.arrays.cbegin(), end, mayBeLeft);
  for (const auto *array = first; array != end; ++array) host::evict(pagesWithin(array->extent));
  thread.arrayCount = first - thread.arrays.cbegin();
}

} // namespace

long push(Interval array, int traits) {
  ThreadState &thread = ThreadState::own();
  if (thread.arrayCount == std::ssize(thread.arrays)) return -1;
  const long depth = thread.arrayCount++;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.arrays[depth] = {array, traits};
  return depth;
}

void pop(long depth) {
  ThreadState &thread = ThreadState::own();
  for (; thread.arrayCount > depth; --thread.arrayCount) {
    const auto &[extent, traits] = thread.arrays[thread.arrayCount - 1];
    if (extent.size() < pageBytes) continue;
    // Those above it belong to a coroutine or to a scope that has not ended.
    const bool isDead = thread.arrayCount - 1 == depth && (traits & LOOPLIFT_HAS_DESTRUCTOR) == 0;
    isDead ? host::forget(extent) : host::evict(pagesWithin(extent));
  }
}

void leaveBelow(Address target) {
  leaveFromFirst([&](const ThreadState::StackArray &array) { return array.extent.first < target; });
}

void leaveByException() {
  leaveFromFirst([](const ThreadState::StackArray &array) {
    return (array.traits & LOOPLIFT_SEES_EXCEPTIONS) == 0;
  });
}

} // namespace looplift::stack
