// What kernels use to shorten the chain of a recurrence.
#pragma once

#include "looplift/detail/common.hpp"

#ifndef __CUDACC__
#include "looplift/detail/emulated/team.hpp"
#endif

namespace looplift {

/// The value of the thread before, in the first warp of a block. All of that warp must call it.
template <class T> __device__ T fromLaneBefore(T value, [[maybe_unused]] int lane) {
#ifdef __CUDACC__
  return static_cast<T>(__shfl_up_sync(~0U, value, 1));
#else
  // No lane gets two calls ahead of another.
  static T offered[2][32];
  static unsigned calls[32];
  T(&own)[32] = offered[calls[lane]++ % 2];
  own[lane] = value;
  detail::synchroniseWarp();
  return own[max(lane - 1, 0)];
#endif
}

// A block hands a number to another through words that start as zeros. Each takes four of its bytes
// and a mark in one atomic step, so no fence is needed.

template <class T> __device__ long sealed(T value, int word) {
  unsigned parts[2] = {};
  __builtin_memcpy(parts, &value, sizeof value);
  return 1L << 32 | parts[word];
}

/// The block that fills the words must have started. The last argument gives the type.
template <class T> __device__ T awaitSealed(const long &first, T value) {
  unsigned parts[2] = {};
  for (unsigned word = 0; 4 * word < sizeof value; ++word) {
    long found = 0;
    while ((found = static_cast<const volatile long *>(&first)[word]) == 0) {
#ifndef __CUDACC__
      // Here, a block that has started has also ended.
      __builtin_trap();
#endif
    }
    parts[word] = static_cast<unsigned>(found);
  }
  __builtin_memcpy(&value, parts, sizeof value);
  return value;
}

// Most of a division's time goes to the divisor's reciprocal, which these let several share.

__device__ inline double reciprocal(double divisor) {
#ifdef __CUDA_ARCH__
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(divisor));
  guess = __hiloint2double(__double2hiint(guess), 1);
  const double error = fma(-divisor, guess, 1.0);
  guess = fma(guess, fma(error, error, error), guess);
  return fma(guess, fma(-divisor, guess, 1.0), guess);
#else
  return 1 / divisor;
#endif
}

/// No part of their quick quotient overflows or underflows.
__device__ inline bool areModerate(double dividend, double divisor) {
  const auto excess = [](double value) {
    constexpr unsigned exponents = 0x7ff00000, least = 0x22000000;
    return (static_cast<unsigned>(__builtin_bit_cast(long, value) >> 32) & exponents) - least;
  };
  constexpr unsigned range = 0x3c000000;
  return max(excess(dividend), excess(divisor)) < range;
}

__device__ inline double quickQuotient(double dividend, double divisor, double reciprocal) {
  const double guess = dividend * reciprocal;
  return __builtin_fma(__builtin_fma(-divisor, guess, dividend), reciprocal, guess);
}

__device__ inline double divided(double dividend, double divisor, double reciprocal) {
  const double quotient = quickQuotient(dividend, divisor, reciprocal);
  return __builtin_expect(areModerate(dividend, divisor), 1) ? quotient : dividend / divisor;
}

} // namespace looplift
