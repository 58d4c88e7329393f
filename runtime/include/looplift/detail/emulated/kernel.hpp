// One launch on the emulated device, which makes races and host pointers show as a card would.
#pragma once

#include "looplift/detail/common.hpp"

#include <utility>

namespace looplift::detail {

/// Lives while the kernel runs, and ends the program if that faults.
class Kernel {
public:
  Kernel(Region &region, const char *name);
  Kernel(const Kernel &) = delete;
  Kernel &operator=(const Kernel &) = delete;
  ~Kernel();

  /// Makes a pointer fault on use, unless it leads to the device's memory.
  void confine(void *pointer) const;

  /// Deals out the points. If `races`, they form two blocks, each of which sees only the atomic
  /// stores of the other. An update that should have been atomic is then lost.
  void deal(long points, bool races);
  /// False once all have run.
  bool nextBlock();
  Range block() const { return block_; }

private:
  Region &region_;
  long points_ = 0;
  Range block_{0, 0};
  bool races_ = false;
};

/// Lets the other threads of a team run first, and shows the target to all blocks.
void beforeAtomic(const void *target, std::size_t bytes);

// The pointers in a body are found by initialising a second one, in which each is a mark.

constexpr unsigned long pointerMark = ~0UL;

template <class T> T withMarks();

struct AnyMember {
  template <class T> operator T() const { return withMarks<T>(); }
};

template <std::size_t> using MemberAt = AnyMember;

template <class T, std::size_t... Index>
auto markMembers(std::index_sequence<Index...> /*members*/) -> decltype(T{MemberAt<Index>()...}) {
  return T{MemberAt<Index>()...};
}

template <class T, std::size_t Count, class = void> inline constexpr std::size_t membersOf = Count;
template <class T, std::size_t Count>
inline constexpr std::size_t
    membersOf<T, Count, decltype(void(markMembers<T>(std::make_index_sequence<Count + 1>())))> =
        membersOf<T, Count + 1>;

template <class T> T withMarks() {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(pointerMark); // NOLINT(performance-no-int-to-ptr)
  else if constexpr (std::is_aggregate_v<T>)
    return markMembers<T>(std::make_index_sequence<membersOf<T, 0>>());
  else
    return T{};
}

/// The library's own kernels may hold pointers to just outside an array, which look like the
/// host's.
template <class Body>
void confinePointers([[maybe_unused]] const Kernel &kernel, [[maybe_unused]] Body &body) {
#ifndef LOOPLIFT_LIBRARY_KERNELS
  // Being static, it has zeros for its padding.
  static const Body marked = withMarks<Body>();
  for (std::size_t at = 0; at + sizeof(void *) <= sizeof body; at += sizeof(void *))
    if (__builtin_memcmp(reinterpret_cast<const char *>(&marked) + at, &pointerMark,
                         sizeof pointerMark) == 0)
      kernel.confine(reinterpret_cast<char *>(&body) + at);
#endif
}

} // namespace looplift::detail
