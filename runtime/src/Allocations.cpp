#include "Allocations.h"

#include "Mirrors.h"

#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>

namespace looplift::allocations {
namespace {

struct Block {
  Interval range;
  bool mirrored = false;
};

struct Table {
  Table() {
    pthread_atfork([] { table().mutex.lock(); }, [] { table().mutex.unlock(); },
                   [] { table().mutex.unlock(); });
  }
  static Table &table() {
    static auto *const instance = new Table;
    return *instance;
  }

  /// Keyed by end, so that upper_bound finds the block around an address.
  std::map<Address, Block> blocks;
  std::mutex mutex;
};

/// Stack arrays come and go with every call, so each thread lists its own without a lock.
/// Arrays past the capacity count as unknown memory.
struct Stack {
  std::array<Block, 128> arrays;
  long depth = 0;
};
thread_local Stack stack;

Block *findOnStack(Address inside) {
  for (long level = 0; level < stack.depth; ++level)
    if (stack.arrays[level].range.contains(inside)) return &stack.arrays[level];
  return nullptr;
}

void replace(Interval range, bool keep) {
  const Untracked untracked;
  std::vector<Interval> mirrored;
  {
    Table &table = Table::table();
    const std::scoped_lock lock(table.mutex);
    auto next = table.blocks.upper_bound(range.first);
    while (next != table.blocks.end() && next->second.range.first < range.end) {
      if (next->second.mirrored) mirrored.push_back(next->second.range);
      next = table.blocks.erase(next);
    }
    if (keep) table.blocks.emplace_hint(next, range.end, Block{range});
  }
  for (const Interval block : mirrored) LockedMirrors()->drop(block);
}

Interval threadStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void *first = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &first, &bytes);
  pthread_attr_destroy(&attributes);
  return Interval::at(first, bytes);
}

} // namespace

void add(Interval block) {
  if (!block.empty()) replace(block, true);
}

void remove(Interval range) { replace(range, false); }

std::optional<Interval> find(Address inside) {
  if (const Block *array = findOnStack(inside)) return array->range;
  const Untracked untracked;
  Table &table = Table::table();
  const std::scoped_lock lock(table.mutex);
  const auto found = table.blocks.upper_bound(inside);
  if (found == table.blocks.end() || !found->second.range.contains(inside)) return std::nullopt;
  return found->second.range;
}

void markMirrored(Address first) {
  if (Block *array = findOnStack(first)) {
    array->mirrored = true;
    return;
  }
  Table &table = Table::table();
  const std::scoped_lock lock(table.mutex);
  const auto found = table.blocks.upper_bound(first);
  if (found != table.blocks.end()) found->second.mirrored = true;
}

long pushStack(Interval array) {
  if (stack.depth == std::ssize(stack.arrays)) return -1;
  stack.arrays[stack.depth] = {array};
  return stack.depth++;
}

void popStack(long depth) {
  while (stack.depth > depth) {
    const Block &array = stack.arrays[--stack.depth];
    if (array.mirrored) LockedMirrors()->drop(array.range);
  }
}

bool tryRead(void *value, Address from, std::size_t bytes) {
  constexpr Address firstPage = 4096;
  if (from < firstPage) return false;
  static thread_local const Interval ownStack = threadStack();
  const Interval wanted{from, from + bytes};
  const Interval liveStack{addressOf(__builtin_frame_address(0)), ownStack.end};
  const bool onStack = ownStack.contains(wanted) && liveStack.contains(wanted);
  if (!onStack && !find(from).value_or(Interval{}).contains(wanted)) {
    // The kernel reports a bad address where a load would crash. Sandboxes may refuse the call.
    const int savedError = errno;
    const iovec to{value, bytes};
    const iovec source{pointerTo(from), bytes};
    const bool copied = process_vm_readv(getpid(), &to, 1, &source, 1, 0) >= 0;
    const bool unreadable = !copied && errno == EFAULT;
    errno = savedError;
    if (copied || unreadable) return copied;
  }
  readUnchecked(value, from, bytes);
  return true;
}

[[gnu::no_sanitize_address]] void readUnchecked(void *value, Address from, std::size_t bytes) {
  // Byte by byte, since sanitizers intercept memcpy.
  for (std::size_t byte = 0; byte < bytes; ++byte)
    static_cast<char *>(value)[byte] = *static_cast<const volatile char *>(pointerTo(from + byte));
}

} // namespace looplift::allocations
