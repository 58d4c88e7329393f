// Reads of memory that the program may not own, or that its other threads may be writing.
// Sanitizers intercept memcpy and memcmp, and would report them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace looplift {

using UnalignedWord [[gnu::aligned(1), gnu::may_alias]] = std::uint64_t;

[[gnu::no_sanitize("address", "thread")]] inline void copyUnchecked(void *to, const void *from,
                                                                    std::size_t bytes) {
  std::size_t done = bytes / sizeof(UnalignedWord);
  for (std::size_t word = 0; word < done; ++word)
    static_cast<UnalignedWord *>(to)[word] =
        static_cast<const volatile UnalignedWord *>(from)[word];
  for (done *= sizeof(UnalignedWord); done < bytes; ++done)
    static_cast<char *>(to)[done] = static_cast<const volatile char *>(from)[done];
}

[[gnu::no_sanitize("address", "thread")]] inline bool
equalUnchecked(const void *own, const void *other, std::size_t bytes) {
  std::size_t done = bytes / sizeof(UnalignedWord);
  for (std::size_t word = 0; word < done; ++word)
    if (static_cast<const UnalignedWord *>(own)[word] !=
        static_cast<const volatile UnalignedWord *>(other)[word])
      return false;
  for (done *= sizeof(UnalignedWord); done < bytes; ++done)
    if (static_cast<const char *>(own)[done] != static_cast<const volatile char *>(other)[done])
      return false;
  return true;
}

} // namespace looplift
