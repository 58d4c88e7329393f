// Atomic updates of every scalar type.
#pragma once

#include "looplift/detail/complex.hpp"

#include <string.h>
#include <type_traits>

namespace looplift {

/// Replaces `target` by `update(target)` in one step, and returns the old value.
template <class T, class Update> __device__ T atomicUpdate(T &target, Update update) {
  // Types narrower than a word are swapped together with their neighbours.
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  const unsigned shift = reinterpret_cast<unsigned long>(&target) % sizeof(Word);
  auto *word = reinterpret_cast<Word *>(reinterpret_cast<char *>(&target) - shift);
  const Word mask = (~Word{0} >> 8 * (sizeof(Word) - sizeof(T))) << 8 * shift;
  Word seen = *static_cast<volatile Word *>(word);
  while (true) {
    const Word oldBits = seen >> 8 * shift;
    T old;
    memcpy(&old, &oldBits, sizeof old);
    const T updated = update(old);
    Word newBits = 0;
    memcpy(&newBits, &updated, sizeof updated);
    const Word wanted = (seen & ~mask) | newBits << 8 * shift;
    const Word found = wanted == seen ? seen : atomicCAS(word, seen, wanted);
    if (found == seen) return old;
    seen = found;
  }
}

template <class T> __device__ T atomicAdd(T &target, Exactly<T> amount) {
  // The card's own addition of floats takes subnormals for zeros. With a larger amount than this,
  // such an operand is lost in rounding anyway, and no sum is subnormal.
  if constexpr (std::is_same_v<T, float>)
    if (fabsf(amount) < 0x1p-100F)
      return atomicUpdate(target, [&](float old) { return old + amount; });
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8)
    return ::atomicAdd(reinterpret_cast<unsigned long long *>(&target), amount);
  else if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4)
    return ::atomicAdd(&target, amount);
  else
    return atomicUpdate(target, [&](T old) { return static_cast<T>(old + amount); });
}

/// An atomic addition whose old value is not needed. Neighbouring threads with one target, as in a
/// sorted list of entries, first add up among themselves.
template <class T> __device__ void scatterAdd(T &target, Exactly<T> amount) {
  constexpr unsigned all = ~0U;
  constexpr int lanes = 32;
  if (__activemask() == all) {
    const int lane = (threadIdx.y * blockDim.x + threadIdx.x) % lanes;
    const auto place = reinterpret_cast<unsigned long>(&target);
    const bool leads = __shfl_up_sync(all, place, 1) != place || lane == 0;
    if (const unsigned leaders = __ballot_sync(all, leads); leaders != all) {
      const unsigned later = leaders >> 1 >> lane;
      const int leftInRun = later != 0 ? __ffs(later) : lanes - lane;
#pragma unroll
      for (int distance = 1; distance < lanes; distance *= 2) {
        const T other = __shfl_down_sync(all, amount, distance);
        if (distance < leftInRun) amount += other;
      }
      if (!leads) return;
    }
  }
  atomicAdd(target, amount);
}

/// Each part is atomic on its own, which is enough for a sum.
template <class T> __device__ void scatterAdd(Complex<T> &target, Exactly<Complex<T>> amount) {
  scatterAdd(target.real, amount.real);
  scatterAdd(target.imaginary, amount.imaginary);
}
template <class T> __device__ void atomicAdd(Complex<T> &target, Exactly<Complex<T>> amount) {
  atomicAdd(target.real, amount.real);
  atomicAdd(target.imaginary, amount.imaginary);
}

} // namespace looplift
