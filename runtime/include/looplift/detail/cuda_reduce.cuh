// Reductions. The order of combination depends only on the sizes and the card, so bits repeat.
#pragma once

#include "looplift/detail/cuda_grid.cuh"
#include "looplift/detail/scalars.hpp"

#include <string.h>

namespace looplift {
namespace detail {

/// Applies a word-sized shuffle to a value of any size.
template <class T, class Shuffle> __device__ T shuffleWords(T value, Shuffle shuffle) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned &word : words) word = shuffle(word);
  memcpy(&value, words, sizeof value);
  return value;
}

/// Combines the lanes of `mask` that differ in bits `nearest` to `width / 2`; all get the result.
template <class Operation, class T>
__device__ T combineLanes(T value, int nearest, int width, unsigned mask) {
  for (int distance = width / 2; distance >= nearest; distance /= 2) {
    const T other =
        shuffleWords(value, [&](unsigned word) { return __shfl_xor_sync(mask, word, distance); });
    // The same operand order on both sides, or they could disagree about NaNs and signed zeros.
    const bool upper = (threadIdx.x & distance) != 0;
    value = Operation::combine(upper ? other : value, upper ? value : other);
  }
  return value;
}

/// The combination of the lower lanes in each group of `width`. `total` gets that of the group.
template <class Operation, class T>
__device__ T scanLanes(T value, int width, unsigned mask, T &total) {
  const int lane = threadIdx.x & (width - 1);
  const auto of = [&](int other) {
    return shuffleWords(value,
                        [&](unsigned word) { return __shfl_sync(mask, word, other, width); });
  };
  for (int distance = 1; distance < width; distance *= 2) {
    const T other = of(lane - distance);
    if (lane >= distance) value = Operation::combine(other, value);
  }
  total = of(width - 1);
  const T below = of(lane - 1);
  return lane == 0 ? Operation::identity() : below;
}

template <class Operation, class T> __device__ T combineBlock(T value) {
  __shared__ T ofWarp[warpThreads];
  const unsigned lane = threadIdx.x % warpThreads;
  value = combineLanes<Operation>(value, 1, warpThreads, ~0U);
  __syncthreads();
  if (lane == 0) ofWarp[threadIdx.x / warpThreads] = value;
  __syncthreads();
  value = lane < blockDim.x / warpThreads ? ofWarp[lane] : Operation::identity();
  return combineLanes<Operation>(value, 1, warpThreads, ~0U);
}

/// The region's workspace: a count of finished blocks and some barriers, then a row of partials for
/// each reduction. Its upper half is left to crews.
struct Workspace {
  static constexpr int slotBytes = 32;
  static constexpr int headerBytes = Region::workspaceHeaderBytes;
  char *memory;

  struct Barrier {
    unsigned arrived;
    volatile unsigned rounds;
  };
  static constexpr int barriers = headerBytes / sizeof(Barrier) - 1;

  static long mostBlocks(int reductions) {
    return (Region::workspaceBytes / 2 - headerBytes) / slotBytes / reductions;
  }
  __device__ unsigned *finished() const { return reinterpret_cast<unsigned *>(memory); }
  __device__ Barrier &barrier(unsigned number) const {
    return reinterpret_cast<Barrier *>(memory)[1 + number];
  }
  template <class T> __device__ T *row(int reduction) const {
    static_assert(sizeof(T) <= slotBytes);
    return reinterpret_cast<T *>(memory + headerBytes + reduction * gridDim.x * slotBytes);
  }
};

/// Combines the first `count` partials of a row.
template <class Operation, class T> __device__ T combineRow(const T *row, unsigned count) {
  T total = Operation::identity();
  for (unsigned block = threadIdx.x; block < count; block += blockDim.x)
    total = Operation::combine(total, row[block]);
  return combineBlock<Operation>(total);
}

/// True in the block that arrives last, which then sees what all the others wrote before.
__device__ inline bool arriveLast(Workspace workspace) {
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    // Wraps to zero, ready for the next kernel.
    last = atomicInc(workspace.finished(), gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return last;
}

/// Takes every thread's partials to the scalars.
template <class... Operations>
__device__ void finishReductions(Workspace workspace, Into<Operations>... into,
                                 typename Operations::Value... partials) {
  ((partials = combineBlock<Operations>(partials)), ...);
  if (gridDim.x > 1) {
    int row = 0;
    if (threadIdx.x == 0)
      ((workspace.row<typename Operations::Value>(row++)[blockIdx.x] = partials), ...);
    if (!arriveLast(workspace)) return;
    row = 0;
    ((partials =
          combineRow<Operations>(workspace.row<typename Operations::Value>(row++), gridDim.x)),
     ...);
  }
  if (threadIdx.x == 0) (into.finish(partials), ...);
}

template <class Body>
inline constexpr int reducedAtOnce = loadsEarly<Body> && sizeof(LoadedBy<Body>) <= 4 ? RBATCH : 4;

/// Runs this thread's share of the points, in a grid of any size.
template <class Body, int Rank, class... Partials>
__device__ void runShare(const Body &body, const Numbering<Rank> &numbering,
                         Partials &...partials) {
  constexpr int batch = reducedAtOnce<Body>;
  constexpr int tile = batch * blockThreads;
  long flat = static_cast<long>(blockIdx.x) * tile + threadIdx.x;
  for (; flat + tile - blockThreads < numbering.points();
       flat += static_cast<long>(gridDim.x) * tile)
    runBatch<batch>(
        body, [&](int at) { return numbering.point(flat + at * blockThreads); }, partials...);
#pragma unroll 1
  for (; flat < numbering.points(); flat += blockThreads)
    runAt(body, numbering.point(flat), partials...);
}

template <class Body, int Rank, class... Operations>
__global__ void __launch_bounds__(blockThreads)
    reduceKernel(const Body body, const Numbering<Rank> numbering, const Workspace workspace,
                 Into<Operations>... into) {
  awaitEarlierKernels();
  [&](auto... partials) {
    runShare(body, numbering, partials...);
    finishReductions<Operations...>(workspace, into..., partials...);
  }(Operations::identity()...);
}

} // namespace detail

template <class Body, int Rank, class... Operations>
void reduce(Region &region, Body body, Grid<Rank> grid, Into<Operations>... into) {
  using namespace detail;
  const Numbering<Rank> numbering(grid);
  const long most = min(Workspace::mostBlocks(sizeof...(Operations)),
                        TUNE("RBLOCKS", 8) * 1L * region.multiprocessors());
  const long blocks =
      max(min(ceilDiv(numbering.points(), reducedAtOnce<Body> * blockThreads), most), 1L);
  launch<reduceKernel<Body, Rank, Operations...>>(
      region, Body::name, inOneRow(blocks, blockThreads), body, numbering,
      Workspace{static_cast<char *>(region.workspace())}, into...);
}

} // namespace looplift
