// Which heap blocks get pages of their own. Only those can be guarded to their ends, but they take
// more memory and more time, so each size keeps the privilege only while loops use that size.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace looplift::padding {

/// Smaller blocks are seldom the arrays of a time loop.
constexpr std::size_t smallestPadded = 256;
/// From here on the waste is a small share of a block, and has no bound but that.
constexpr std::size_t largeBytes = 64 << 10;

/// For each size, how many more small blocks may be padded, or how many more large ones may be
/// freed, before a loop must use one.
inline std::array<std::atomic<unsigned char>, 8192> credits;

inline std::atomic<unsigned char> &creditOf(std::size_t bytes) {
  constexpr std::size_t smallClasses = largeBytes / 16;
  return credits[bytes < largeBytes ? bytes / 16 : smallClasses + bytes / 4096 % smallClasses];
}
inline bool mayPad(std::size_t bytes) {
  return creditOf(bytes).load(std::memory_order_relaxed) != 0;
}

void start();
void stop();
/// True if a new block of this size is to be padded. The caller then reports its end.
bool grant(std::size_t bytes);
void freed(std::size_t bytes);
void usedByLoop(std::size_t bytes);

} // namespace looplift::padding
