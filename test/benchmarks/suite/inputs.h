// The benchmarks' data: random small integers, none of them zero. Their sums are exact in any
// order, even in float, so most results are compared with no tolerance.
#pragma once

#include <cstdint>

inline std::uint64_t scramble(std::uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  return (x ^ x >> 29) * 0xd6e8feb86659fd93;
}

/// Of either sign, and of a size from 1 to 2^bits.
inline int signedValue(std::uint64_t random, int bits) {
  const int size = 1 + static_cast<int>(random >> (64 - bits));
  return random >> 40 & 1 ? size : -size;
}

/// Spikes before each power of two give a vector one least and one greatest element.
inline int inputA(long i) {
  if ((i & (i + 1)) != 0) return signedValue(scramble(2 * i), 5);
  const int power = __builtin_popcountl(i);
  return power % 2 ? 40 + power : -40 - power;
}

constexpr int bitsOfB = 3;
inline int inputB(long i) { return signedValue(scramble(2 * i + 1), bitsOfB); }
