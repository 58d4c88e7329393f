// The transpose and the stencils.
#pragma once

#include "common.cuh"

constexpr int tileSide = 64, tileRowsAtOnce = blockSize / warp;

/// Visits a thread's share of a tile, with neighbouring threads on neighbouring columns.
template <class Visit> __device__ void overTile(Visit visit) {
#pragma unroll
  for (int i = 0; i < tileSide; i += tileRowsAtOnce)
#pragma unroll
    for (int j = 0; j < tileSide; j += warp) visit(i + threadIdx.y, j + threadIdx.x);
}

template <class T>
__global__ void transposeKernel(int rows, int columns, const T *__restrict__ a, T *__restrict__ c) {
  __shared__ T tile[tileSide][tileSide + 1];
  const int top = blockIdx.x * tileSide, left = blockIdx.y * tileSide;
  overTile([&](int i, int j) {
    if (top + i < rows && left + j < columns) tile[i][j] = a[long{top + i} * columns + left + j];
  });
  __syncthreads();
  overTile([&](int j, int i) {
    if (top + i < rows && left + j < columns) c[long{left + j} * rows + top + i] = tile[i][j];
  });
}

template <class T> void transpose(long rows, long columns, const T *a, T *c) {
  const dim3 grid(blocksFor(rows, tileSide), blocksFor(columns, tileSide));
  transposeKernel<<<grid, dim3(warp, tileRowsAtOnce)>>>(rows, columns, a, c);
}

constexpr int march = 4;

/// A thread takes N neighbours, and marches them through `march` layers that it keeps in registers.
/// A layer is a row, or with `Volume` a plane.
template <int N, bool Volume, class T>
__global__ void stencilKernel(int layers, int n, const T *__restrict__ a, T *__restrict__ c) {
  const int k = threadIndex() * N, j = Volume ? 1 + blockIdx.y * blockDim.y + threadIdx.y : 0;
  if (k >= n || (Volume && j >= n - 1)) return;
  const long layer = Volume ? long{n} * n : n;
  const int first = 1 + blockIdx.z * march;
  const long within = long{j} * n + k;
  Pack<T, N> held[march + 2];
#pragma unroll
  for (int i = 0; i < march + 2; i++)
    held[i] = loadPack<N>(a + min(first + i - 1, layers - 1) * layer + within);
#pragma unroll
  for (int i = 0; i < march; i++) {
    if (first + i >= layers - 1) return;
    const long at = (first + i) * layer + within;
    const Pack<T, N> &here = held[i + 1];
    Pack<T, N> before{}, after{}, result;
    if (Volume) before = loadPack<N>(a + at - n), after = loadPack<N>(a + at + n);
    for (int e = 0; e < N; e++) {
      const T sum = held[i].at[e] + held[i + 2].at[e] + (e > 0 ? here.at[e - 1] : a[at - 1]) +
                    (e < N - 1 ? here.at[e + 1] : a[at + N]);
      result.at[e] = Volume ? sum + before.at[e] + after.at[e] : T(0.25) * sum;
    }
    if (k > 0 && k + N < n)
      storePack(c + at, result);
    else
      for (int e = 0; e < N; e++)
        if (k + e > 0 && k + e < n - 1) c[at + e] = result.at[e];
  }
}

template <bool Volume, class T> void stencil(long layers, long n, const T *a, T *c) {
  const dim3 block = Volume ? dim3(64, 4) : dim3(blockSize);
  const auto grid = [&](int width) {
    return dim3(blocksFor(n, block.x * width), Volume ? blocksFor(n - 2, block.y) : 1,
                blocksFor(layers - 2, march));
  };
  if (n % lanes<T> == 0)
    stencilKernel<lanes<T>, Volume><<<grid(lanes<T>), block>>>(layers, n, a, c);
  else
    stencilKernel<1, Volume><<<grid(1), block>>>(layers, n, a, c);
}

template <class T> void stencil2(long rows, long n, const T *a, T *c) {
  stencil<false>(rows, n, a, c);
}

template <class T> void stencil3(long n, const T *a, T *c) { stencil<true>(n, n, a, c); }
