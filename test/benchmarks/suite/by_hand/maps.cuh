// Elementwise loops, at 16 bytes a thread.
#pragma once

#include "common.cuh"

template <class T, class Function, class... Inputs>
__global__ void mapKernel(long n, T *__restrict__ c, Function function, const Inputs *...inputs) {
  const long first = threadIndex() * lanes<T>;
  const auto apply = [&](const auto... packs) {
    Pack<T> result;
    for (int k = 0; k < lanes<T>; k++) result.at[k] = function(packs.at[k]...);
    storePack(c + first, result);
  };
  if (first + lanes<T> <= n) return apply(loadPack<lanes<T>>(inputs + first)...);
  for (long i = first; i < n; i++) c[i] = function(inputs[i]...);
}

template <class T, class Function, class... Inputs>
void mapWith(long n, T *c, Function function, const Inputs *...inputs) {
  mapKernel<<<blocksFor(n, blockSize * lanes<T>), blockSize>>>(n, c, function, inputs...);
}

template <class T> void blank(long n, T *c) {
  mapWith(n, c, [] __device__() { return untouched; });
}

template <class T> void map(long n, const T *a, T *c) {
  mapWith(n, c, [] __device__(T x) { return 3 * x + 1; }, a);
}

template <class T> void triad(long n, const T *a, const T *b, T *c) {
  mapWith(n, c, [] __device__(T x, T y) { return x + 3 * y; }, a, b);
}

template <class T> void threeMaps(long n, const T *a, const T *b, T *c) {
  mapWith(n, c, [] __device__(T x, T y) { return (x + 2 * y) * (x + 2 * y) - x; }, a, b);
}
