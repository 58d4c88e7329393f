// Scans, in two passes: each block totals its stretch, then walks it again with the prefix known.
#pragma once

#include "looplift/detail/cuda_reduce.cuh"

namespace looplift {
namespace detail {

struct Stretches {
  Range range;
  long length;

  __device__ long first() const { return range.first + blockIdx.x * length; }
  __device__ long end() const { return min(first() + length, range.first + range.count); }
};

/// The combination of the values of all lower threads. `total` gets that of the whole block.
template <class Operation, class T> __device__ T scanBlock(T value, T &total) {
  __shared__ T ofWarp[blockThreads / warpThreads];
  const int lane = threadIdx.x % warpThreads;
  const auto below = [](T mine, int distance) {
    return shuffleWords(mine, [&](unsigned word) { return __shfl_up_sync(~0U, word, distance); });
  };
  for (int distance = 1; distance < warpThreads; distance *= 2) {
    const T other = below(value, distance);
    if (lane >= distance) value = Operation::combine(other, value);
  }
  __syncthreads();
  if (lane == warpThreads - 1) ofWarp[threadIdx.x / warpThreads] = value;
  __syncthreads();
  T prefix = below(value, 1);
  if (lane == 0) prefix = Operation::identity();
  total = Operation::identity();
  for (int warp = 0; warp < blockThreads / warpThreads; ++warp) {
    if (warp == threadIdx.x / warpThreads) prefix = Operation::combine(total, prefix);
    total = Operation::combine(total, ofWarp[warp]);
  }
  return prefix;
}

template <class Operation, class Step>
__global__ void __launch_bounds__(blockThreads)
    totalKernel(const Step step, const Stretches stretches, const Workspace workspace,
                const Into<Operation> into) {
  awaitEarlierKernels();
  using T = typename Operation::Value;
  T partial = Operation::identity();
#pragma unroll 4
  for (long index = stretches.first() + threadIdx.x; index < stretches.end(); index += blockThreads)
    step(index, partial);
  partial = combineBlock<Operation>(partial);
  if (threadIdx.x != 0) return;
  workspace.row<T>(0)[blockIdx.x] = partial;
  // The second pass overwrites the scalar, so its blocks read the starting value from here.
  if (blockIdx.x == 0) *workspace.row<T>(1) = into.cell.get();
}

template <class Operation, class Step, class Body>
__global__ void __launch_bounds__(blockThreads)
    scanKernel(const Step step, const Body body, const Stretches stretches,
               const Workspace workspace, const Into<Operation> into) {
  awaitEarlierKernels();
  using T = typename Operation::Value;
  T running = Operation::combine(*workspace.row<T>(1),
                                 combineRow<Operation>(workspace.row<T>(0), blockIdx.x));
  for (long tile = stretches.first(); tile < stretches.end(); tile += blockThreads) {
    const long index = tile + threadIdx.x;
    T partial = Operation::identity();
    if (index < stretches.end()) step(index, partial);
    T total;
    const T prefix = scanBlock<Operation>(partial, total);
    if (index < stretches.end()) body(index, Operation::combine(running, prefix));
    running = Operation::combine(running, total);
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) into.cell.set(running);
}

} // namespace detail

template <class Step, class Body, class Operation>
void scan(Region &region, Step step, Body body, Grid<1> grid, Into<Operation> into) {
  using namespace detail;
  const long tiles = max(ceilDiv(grid.points(), blockThreads), 1L);
  const long tilesEach = ceilDiv(tiles, 8L * region.multiprocessors());
  const long blocks = ceilDiv(tiles, tilesEach);
  const Stretches stretches{grid.ranges[0], tilesEach * blockThreads};
  const Workspace workspace{static_cast<char *>(region.workspace())};
  launch<totalKernel<Operation, Step>>(region, Step::name, inOneRow(blocks, blockThreads), step,
                                       stretches, workspace, into);
  launch<scanKernel<Operation, Step, Body>>(region, Body::name, inOneRow(blocks, blockThreads),
                                            step, body, stretches, workspace, into);
}

} // namespace looplift
