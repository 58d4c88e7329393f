// Loops that carry dependences: tridiagonal solves and Gauss-Seidel.
#pragma once

#include "grids.cuh"

constexpr int fetchedRows = 32;

/// Calls step(index, x[index], y[index]) down or up a column. The few threads hide the latency of
/// memory by fetching many rows at once.
template <class T, class Step>
__device__ void walkColumn(int rows, long first, long stride, const T *x, const T *y, Step step) {
  for (int done = 0; done < rows; done += fetchedRows, first += fetchedRows * stride) {
    T xs[fetchedRows], ys[fetchedRows];
#pragma unroll
    for (int i = 0; i < fetchedRows; i++) {
      const long at = first + min(i, rows - done - 1) * stride;
      xs[i] = x[at], ys[i] = y[at];
    }
#pragma unroll
    for (int i = 0; i < fetchedRows; i++)
      if (done + i < rows) step(first + i * stride, xs[i], ys[i]);
  }
}

/// `c` may be `a`.
template <class T>
__global__ void thomasKernel(int rows, long n, const T *a, const T *b, T *c, T *p) {
  const long j = threadIndex();
  if (j >= n) return;
  T pivot = 0, value = 0;
  walkColumn(rows, j, n, a, b, [&](long at, T right, T extra) {
    p[at] = pivot = 1 / (diagonal + extra - pivot);
    c[at] = value = (right + value) * pivot;
  });
  walkColumn<T>(rows - 1, (rows - 2) * n + j, -n, c, p,
                [&](long at, T partial, T factor) { c[at] = value = partial + factor * value; });
}

template <class T> void adiColumns(long rows, long n, const T *a, const T *b, T *c, T *p) {
  thomasKernel<<<blocksFor(n, warp), warp>>>(rows, n, a, b, c, p);
}

/// Solves the transposed systems, whose accesses coalesce.
template <class T> void adiRows(long rows, long n, const T *a, const T *b, T *c, T *p) {
  T *turned = static_cast<T *>(scratch(rows * n * sizeof(T)));
  transpose(rows, n, a, turned);
  transpose(rows, n, b, c);
  adiColumns(n, rows, turned, c, turned, p);
  transpose(n, rows, turned, c);
}

/// Updates the tiles whose row + column + 2 * sweep is `wave`, so that the sweeps overlap. In a
/// tile, one warp walks the anti-diagonals.
template <class T> __global__ void seidelKernel(int rows, int n, int wave, T *c) {
  __shared__ T tile[warp + 2][warp + 2];
  const int top = blockIdx.x * warp, left = (wave - int(blockIdx.x + 2 * blockIdx.y)) * warp;
  if (left < 0 || left >= n - 2) return;
  const int height = min(warp, rows - 2 - top), width = min(warp, n - 2 - left);
  T *corner = c + long{top} * n + left;
  for (int i = threadIdx.y; i < height + 2; i += blockDim.y)
    for (int j = threadIdx.x; j < width + 2; j += warp) tile[i][j] = corner[i * n + j];
  __syncthreads();
  if (threadIdx.y == 0)
    for (int i = 1 + threadIdx.x, j = 2 - i, step = 1; step < height + width; step++, j++) {
      if (i <= height && j >= 1 && j <= width)
        tile[i][j] = T(0.25) * (tile[i - 1][j] + tile[i + 1][j] + tile[i][j - 1] + tile[i][j + 1]);
      __syncwarp();
    }
  __syncthreads();
  for (int i = 1 + threadIdx.y, j = 1 + threadIdx.x; i <= height && j <= width; i += blockDim.y)
    corner[i * n + j] = tile[i][j];
}

template <class T> void seidel(long rows, long n, const T *a, T *c) {
  check(cudaMemcpyAsync(c, a, rows * n * sizeof(T), cudaMemcpyDeviceToDevice));
  const int down = blocksFor(rows - 2, warp), across = blocksFor(n - 2, warp);
  for (int wave = 0; wave < down + across - 1 + 2 * (sweeps - 1); wave++)
    seidelKernel<<<dim3(down, sweeps), dim3(warp, 16)>>>(rows, n, wave, c);
}
