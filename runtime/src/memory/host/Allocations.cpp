#include "memory/host/Allocations.h"

#include "memory/host/HeapBlocks.h"
#include "memory/host/SymbolTables.h"
#include "memory/host/ThreadState.h"
#include "support/PrivateHeap.h"
#include "support/Unchecked.h"

#include <pthread.h>
#include <sys/uio.h>

#include <mutex>

namespace looplift::allocations {
namespace {

struct Table {
  /// Keyed by end, so that upper_bound finds the entry around an address.
  PrivateMap<Address, Allocation, Heap::Allocations> entries;
  std::mutex mutex;

  void cut(Interval range) {
    auto next = entries.upper_bound(range.first);
    while (!range.empty() && next != entries.end() && next->second.extent.first < range.end) {
      const Allocation old = next->second;
      next = entries.erase(next);
      for (const Interval rest :
           {Interval{old.extent.first, range.first}, Interval{range.end, old.extent.end}})
        if (!rest.empty() && old.kind != Allocation::Global)
          entries.emplace(rest.end, Allocation{rest, old.kind, old.ownsPages});
    }
  }
};

Table &table() { return immortal<Table>(); }

// Registered before the mirrors' handlers, so that a fork takes the two locks in the usual order.
[[gnu::constructor(101)]] void lockAcrossForks() {
  const auto unlock = [] { table().mutex.unlock(); };
  pthread_atfork([] { table().mutex.lock(); }, unlock, unlock);
}

Interval liveStack(const void *frame) {
  const Interval stack = ThreadState::own().ownStack();
  return stack.contains(addressOf(frame)) ? Interval{addressOf(frame), stack.end} : Interval{};
}

} // namespace

void add(Allocation allocation) {
  if (allocation.extent.empty()) return;
  const std::scoped_lock lock(table().mutex);
  table().cut(allocation.extent);
  table().entries.emplace(allocation.extent.end, allocation);
}

Interval join(Allocation mapping) {
  const std::scoped_lock lock(table().mutex);
  const Interval touching{mapping.extent.first - 1, mapping.extent.end + 1};
  for (auto next = table().entries.upper_bound(touching.first);
       next != table().entries.end() && next->second.extent.overlaps(touching); ++next) {
    mapping.extent = mapping.extent | next->second.extent;
    mapping.ownsPages &= next->second.ownsPages;
    if (next->second.kind != mapping.kind) mapping.kind = Allocation::Unguarded;
  }
  table().cut(mapping.extent);
  table().entries.emplace(mapping.extent.end, mapping);
  return mapping.extent;
}

void removeWhole(Interval range) {
  const std::scoped_lock lock(table().mutex);
  auto next = table().entries.upper_bound(range.first);
  while (next != table().entries.end() && next->second.extent.overlaps(range))
    next = table().entries.erase(next);
}

void remove(Interval range) {
  const std::scoped_lock lock(table().mutex);
  table().cut(range);
}

void removeGlobals(bool (*gone)(Address)) {
  const std::scoped_lock lock(table().mutex);
  std::erase_if(table().entries, [&](const auto &entry) {
    return entry.second.kind == Allocation::Global && gone(entry.second.extent.first);
  });
}

std::optional<Allocation> findListed(Address inside) {
  const std::scoped_lock lock(table().mutex);
  const auto found = table().entries.upper_bound(inside);
  if (found == table().entries.end() || !found->second.extent.contains(inside)) return std::nullopt;
  return found->second;
}

std::optional<Allocation> find(Address inside) {
  ThreadState &thread = ThreadState::own();
  const bool onStack = thread.ownStack().contains(inside);
  // A coroutine's stack may be given up with its arrays still in scope.
  for (long level = thread.arrayCount; level-- > 0;)
    if (const Interval array = thread.arrays[level].extent; array.contains(inside))
      return Allocation{array, onStack ? Allocation::StackArray : Allocation::Unguarded};
  if (onStack) return std::nullopt;
  const std::optional<Allocation> listed = findListed(inside);
  if (listed && listed->kind == Allocation::Global) return listed;
  // An allocator may have taken its heap from a mapping.
  const std::optional<heap::Block> block = heap::find(inside);
  return block ? Allocation{block->extent, Allocation::Heap, block->ownsPages} : listed;
}

std::optional<Allocation> bound(Address inside, const void *frame) {
  if (const Interval stack = liveStack(frame); stack.contains(inside)) return Allocation{stack};
  const Allocation global{symbolAround(inside), Allocation::Global};
  if (global.extent.empty()) return std::nullopt;
  add(global);
  return global;
}

bool tryRead(void *value, Address from, std::size_t bytes) {
  const Interval wanted = Interval::at(from, bytes);
  const auto isOwned = [&] {
    // This takes no lock.
    if (const std::optional<heap::Block> block = heap::find(from))
      return block->extent.contains(wanted);
    const std::optional<Allocation> object = find(from);
    return object && object->extent.contains(wanted);
  };
  if (from < pageBytes) return false;
  if (!liveStack(__builtin_frame_address(0)).contains(wanted) && !isOwned())
    return tryReadUnknown(value, from, bytes);
  copyUnchecked(value, pointerTo(from), bytes);
  return true;
}

bool tryReadUnknown(void *value, Address from, std::size_t bytes) {
  // The kernel reports a bad address where a load would crash. Sandboxes may refuse the call.
  const iovec to{value, bytes};
  const iovec source{pointerTo(from), bytes};
  const unsigned long before = pages::generation();
  const long copied = kernelCall(SYS_process_vm_readv, getpid(), &to, 1, &source, 1, 0);
  if (copied == static_cast<long>(bytes)) return true;
  if ((copied >= 0 || copied == -EFAULT) &&
      !pages::mayFault(Interval::at(from, bytes), HostAccess::Read))
    return pages::generation() != before && tryReadUnknown(value, from, bytes);
  copyUnchecked(value, pointerTo(from), bytes);
  return true;
}

} // namespace looplift::allocations
