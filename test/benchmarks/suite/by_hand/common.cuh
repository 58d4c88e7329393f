// What the hand-written kernels share.
#pragma once

#include "../job.h"

#include <cstdio>
#include <cstdlib>

template <class Status>
void check(Status status, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (status == Status{}) return;
  std::fprintf(stderr, "%s:%d: error %d\n", file, line, static_cast<int>(status));
  std::exit(EXIT_FAILURE);
}

/// For shapes that a kernel was not written for.
inline void require(bool holds, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  check(!holds, file, line);
}

constexpr int blockSize = 256, warp = 32;
constexpr unsigned wholeWarp = ~0U;
inline unsigned blocksFor(long count, long each = blockSize) { return (count + each - 1) / each; }
inline __device__ long threadIndex() { return long{blockIdx.x} * blockDim.x + threadIdx.x; }

/// The elements in one 16-byte access.
template <class T> constexpr int lanes = 16 / sizeof(T);
template <class T, int N = lanes<T>> struct alignas(N * sizeof(T)) Pack {
  T at[N];
};

template <int N, class T> __device__ Pack<T, N> loadPack(const T *from) {
  return *reinterpret_cast<const Pack<T, N> *>(from);
}
template <class T, int N> __device__ void storePack(T *to, const Pack<T, N> &pack) {
  *reinterpret_cast<Pack<T, N> *>(to) = pack;
}

/// Elements from `end` on read as zero.
template <class T> __device__ Pack<T> loadBefore(const T *array, long index, long end) {
  if (index + lanes<T> <= end) return loadPack<lanes<T>>(array + index);
  Pack<T> pack;
  for (int k = 0; k < lanes<T>; k++) pack.at[k] = index + k < end ? array[index + k] : 0;
  return pack;
}

/// Device memory that lasts until the next request, so that calls after the first allocate nothing.
inline void *scratch(std::size_t bytes) {
  static void *block = nullptr;
  static std::size_t size = 0;
  if (bytes > size) {
    check(cudaFree(block));
    check(cudaMalloc(&block, size = bytes));
  }
  return block;
}
