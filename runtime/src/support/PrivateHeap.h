// Containers that never call the program's allocator. A fault may come from inside that allocator.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

namespace looplift {

/// A signal handler may interrupt the user of one heap and fault, so serving faults has its own.
enum class Heap { Mirrors, Allocations };

void *allocatePrivately(Heap heap, std::size_t bytes);
void freePrivately(Heap heap, void *block, std::size_t bytes);

template <class T, Heap From = Heap::Mirrors> struct PrivateAllocator {
  using value_type = T;
  template <class Other> struct rebind { // NOLINT(readability-identifier-naming)
    using other = PrivateAllocator<Other, From>;
  };

  PrivateAllocator() = default;
  template <class Other> PrivateAllocator(const PrivateAllocator<Other, From> & /*other*/) {}

  // NOLINTBEGIN(bugprone-sizeof-expression)
  T *allocate(std::size_t count) {
    return static_cast<T *>(allocatePrivately(From, count * sizeof(T)));
  }
  void deallocate(T *block, std::size_t count) {
    freePrivately(From, static_cast<void *>(block), count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)
  /// Buffers of bytes are about to be filled, so they are not zeroed.
  void construct(char * /*byte*/) {}
  bool operator==(const PrivateAllocator &) const = default;
};

template <class T> using PrivateVector = std::vector<T, PrivateAllocator<T>>;
template <class Key, class Value, Heap From = Heap::Mirrors>
using PrivateMap =
    std::map<Key, Value, std::less<>, PrivateAllocator<std::pair<const Key, Value>, From>>;

/// The one object of a type. It is never destroyed, since the program's destructors may need it.
template <class T> T &immortal() {
  alignas(T) static char storage[sizeof(T)];
  static T *const object = new (storage) T;
  return *object;
}

} // namespace looplift
