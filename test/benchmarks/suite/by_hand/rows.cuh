// Row sums, column sums and softmax.
#pragma once

#include "common.cuh"

#include <algorithm>
#include <cmath>

/// Matrices up to this wide are read as one flat stream.
constexpr int narrow = 128;
/// Enough blocks to fill the card several times over.
constexpr long manyBlocks = 4096;

/// Gives every thread of the block the combined value.
template <class T, class Combine> __device__ T acrossBlock(T value, Combine combine) {
  __shared__ T parts[warp];
  for (int gap = warp / 2; gap > 0; gap /= 2)
    value = combine(value, __shfl_xor_sync(wholeWarp, value, gap));
  __syncthreads();
  if (threadIdx.x % warp == 0) parts[threadIdx.x / warp] = value;
  __syncthreads();
  value = parts[0];
  for (unsigned i = 1; i < blockDim.x / warp; i++) value = combine(value, parts[i]);
  return value;
}

template <class T> __device__ T blockSum(T value) {
  return acrossBlock(value, [](T x, T y) { return x + y; });
}

/// A block sums one piece of a row.
template <class T> __global__ void longRowSums(long columns, const T *__restrict__ a, T *c) {
  const T *row = a + blockIdx.y * columns;
  T sum = 0;
#pragma unroll 4
  for (long j = threadIndex() * lanes<T>; j < columns; j += gridDim.x * blockSize * lanes<T>)
    for (const T value : loadPack<lanes<T>>(row + j).at) sum += value;
  sum = blockSum(sum);
  if (threadIdx.x == 0) atomicAdd(c + blockIdx.y, sum);
}

constexpr int stagedPacks = 4;
template <class T> constexpr int staged = stagedPacks * blockSize * lanes<T>;

/// A block stages `height` rows in shared memory, and `team` threads sum each of them.
template <class T>
__global__ void shortRowSums(long rows, int columns, int height, int team, const T *__restrict__ a,
                             T *__restrict__ c) {
  __shared__ Pack<T> packs[stagedPacks * blockSize];
  const long top = long{blockIdx.x} * height;
  const int count = min(long{height}, rows - top);
#pragma unroll
  for (int k = 0; k < stagedPacks; k++) {
    const int i = k * blockSize + threadIdx.x;
    packs[i] = loadBefore(a + top * columns, i * lanes<T>, count * columns);
  }
  __syncthreads();
  const T *tile = reinterpret_cast<const T *>(packs);
  for (int first = 0; first < count; first += blockSize / team) {
    const int i = first + threadIdx.x / team;
    // Rows that start in one bank are each read from a different column on.
    const int shift = columns % 16 == 0 ? i * team % 16 : 0;
    T sum = 0;
    if (i < count)
      for (int j = threadIdx.x % team + shift; j < columns + shift; j += team)
        sum += tile[i * columns + (j < columns ? j : j - columns)];
    for (int gap = team / 2; gap > 0; gap /= 2) sum += __shfl_xor_sync(wholeWarp, sum, gap);
    if (i < count && threadIdx.x % team == 0) c[top + i] = sum;
  }
}

template <class T> void rowSums(long rows, long columns, const T *a, T *c) {
  if (columns <= narrow) {
    const int height = staged<T> / columns / lanes<T> * lanes<T>;
    int team = 1;
    while (2 * team * height <= blockSize) team *= 2;
    shortRowSums<<<blocksFor(rows, height), blockSize>>>(rows, columns, height, team, a, c);
    return;
  }
  require(columns % lanes<T> == 0);
  check(cudaMemsetAsync(c, 0, rows * sizeof(T)));
  longRowSums<<<dim3(blocksFor(manyBlocks, rows), rows), blockSize>>>(columns, a, c);
}

/// A thread sums 16 bytes of columns over one band of rows.
template <class T>
__global__ void wideColumnSums(long rows, long columns, const T *__restrict__ a, T *c) {
  const long j = threadIndex() * lanes<T>;
  if (j >= columns) return;
  Pack<T> sums{};
#pragma unroll 8
  for (long i = blockIdx.y; i < rows; i += gridDim.y) {
    const Pack<T> pack = loadPack<lanes<T>>(a + i * columns + j);
    for (int k = 0; k < lanes<T>; k++) sums.at[k] += pack.at[k];
  }
  if (gridDim.y == 1) return storePack(c + j, sums);
  for (int k = 0; k < lanes<T>; k++) atomicAdd(c + j + k, sums.at[k]);
}

/// The block's size is a multiple of the width, so a thread meets the same columns at each stride.
template <class T>
__global__ void narrowColumnSums(long n, int columns, const T *__restrict__ a, T *c) {
  __shared__ Pack<T> parts[2 * blockSize];
  const long stride = long{gridDim.x} * blockDim.x * lanes<T>;
  Pack<T> sums{};
  const auto add = [&](Pack<T> pack) {
    for (int k = 0; k < lanes<T>; k++) sums.at[k] += pack.at[k];
  };
  long i = threadIndex() * lanes<T>;
#pragma unroll 4
  for (; i + lanes<T> <= n; i += stride) add(loadPack<lanes<T>>(a + i));
  add(loadBefore(a, i, n));
  parts[threadIdx.x] = sums;
  __syncthreads();
  if (threadIdx.x >= columns) return;
  T sum = 0;
  for (int k = threadIdx.x; k < blockDim.x * lanes<T>; k += columns)
    sum += reinterpret_cast<const T *>(parts)[k];
  atomicAdd(c + threadIdx.x, sum);
}

template <class T> void columnSums(long rows, long columns, const T *a, T *c) {
  if (columns <= narrow) {
    static const int processors = [] {
      int count = 0;
      check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
      return count;
    }();
    check(cudaMemsetAsync(c, 0, columns * sizeof(T)));
    const int threads = 2 * blockSize / columns * columns;
    narrowColumnSums<<<4 * processors, threads>>>(rows * columns, columns, a, c);
    return;
  }
  require(columns % lanes<T> == 0);
  const unsigned across = blocksFor(columns, blockSize * lanes<T>);
  const unsigned bands = std::min<long>(rows, blocksFor(manyBlocks / 4, across));
  if (bands > 1) check(cudaMemsetAsync(c, 0, columns * sizeof(T)));
  wideColumnSums<<<dim3(across, bands), blockSize>>>(rows, columns, a, c);
}

constexpr int heldByThread = 16;

/// A block holds its row in registers.
template <class T>
__global__ void softmaxKernel(int n, const T *__restrict__ b, T *__restrict__ c) {
  constexpr int packs = heldByThread / lanes<T>;
  const long row = long{blockIdx.x} * n;
  const auto column = [](int k) -> int { return (k * blockDim.x + threadIdx.x) * lanes<T>; };
  Pack<T> held[packs];
  const auto forEach = [&](auto action) {
#pragma unroll
    for (int k = 0; k < packs; k++)
      if (column(k) < n) action(held[k], row + column(k));
  };
  T most = -INFINITY, sum = 0;
  forEach([&](Pack<T> &pack, long at) { pack = loadPack<lanes<T>>(b + at); });
  forEach([&](Pack<T> &pack, long) {
    for (int k = 0; k < lanes<T>; k++) most = fmax(most, pack.at[k]);
  });
  most = acrossBlock(most, [](T x, T y) { return fmax(x, y); });
  forEach([&](Pack<T> &pack, long) {
    for (int k = 0; k < lanes<T>; k++) sum += pack.at[k] = exp(pack.at[k] - most);
  });
  const T scale = 1 / blockSum(sum);
  forEach([&](Pack<T> &pack, long at) {
    for (int k = 0; k < lanes<T>; k++) pack.at[k] *= scale;
    storePack(c + at, pack);
  });
}

template <class T> void softmax(long rows, long n, const T *b, T *c) {
  require(n % lanes<T> == 0);
  softmaxKernel<<<rows, blocksFor(n, heldByThread * warp) * warp>>>(n, b, c);
}
