// Kernels whose threads do not cooperate.
#pragma once

#include "looplift/detail/cuda_grid.cuh"

namespace looplift {
namespace detail {

/// The last loop of a grid, which neighbouring threads share.
struct Columns {
  /// Where the first block starts, at or before `first`.
  long origin;
  long first;
  long end;

  /// Warps start at multiples of their size, so that in aligned rows they touch whole cache lines.
  static Columns aligned(Range range) {
    return {range.first & -warpThreads, range.first, range.first + range.count};
  }
  static Columns tight(Range range) {
    return {range.first, range.first, range.first + range.count};
  }

  __device__ bool has(long column) const { return first <= column && column < end; }
};

template <class Body>
__global__ void __launch_bounds__(blockThreads)
    lineKernel(const Body body, const Columns columns, const int pointsPerThread) {
  awaitEarlierKernels();
  long column =
      columns.origin + static_cast<long>(blockIdx.x) * pointsPerThread * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int done = 0; done < pointsPerThread; ++done, column += blockDim.x)
    if (columns.has(column)) body(column);
}

/// A block takes a patch of several rows, which share cache lines in stencils and transposes.
template <class Body, int OuterRank>
__global__ void __launch_bounds__(blockThreads)
    patchKernel(const Body body, const Numbering<OuterRank> rows, const Columns columns,
                const int pointsPerThread) {
  awaitEarlierKernels();
  const long column = columns.origin + static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (!columns.has(column)) return;
  const long band = blockIdx.z * gridDim.y + blockIdx.y;
  long row = (band * blockDim.y + threadIdx.y) * pointsPerThread;
#pragma unroll 1
  for (int done = 0; done < pointsPerThread && row < rows.points(); ++done, ++row)
    rows.at(row, [&](auto... indices) { body(indices..., column); });
}

template <class Body> __global__ void serialKernel(const Body body) {
  awaitEarlierKernels();
  body();
}

template <class Body, int Rank>
void mapPatches(Region &region, const Body &body, const Grid<Rank> &grid, int pointsPerThread) {
  Grid<Rank - 1> outer;
  for (int axis = 0; axis + 1 < Rank; ++axis) outer.ranges[axis] = grid.ranges[axis];
  const Numbering<Rank - 1> rows(outer);
  const Range last = grid.ranges[Rank - 1];

  // Short rows lie end to end in a block. Few rows make it wide.
  const bool isShort = last.count <= blockThreads / 2;
  const Columns columns = isShort ? Columns::tight(last) : Columns::aligned(last);
  const int usualWidth = last.count < 2 * blockThreads ? warpThreads : 2 * warpThreads;
  const int tallest = powerOfTwoAtLeast(static_cast<double>(rows.points()), blockThreads);
  const unsigned width = isShort ? last.count : max(usualWidth, blockThreads / tallest);
  const unsigned height = blockThreads / width;
  const int each = width >= warpThreads && rows.points() >= warpThreads ? pointsPerThread : 1;

  constexpr long mostBands = 65535;
  const long bands = ceilDiv(rows.points(), height * each);
  const long layers = ceilDiv(bands, mostBands);
  const dim3 blocks(ceilDiv(columns.end - columns.origin, width), ceilDiv(bands, layers), layers);
  launch<patchKernel<Body, Rank - 1>>(region, Body::name, {blocks, {width, height}}, body, rows,
                                      columns, each);
}

} // namespace detail

template <class Body, int Rank> void map(Region &region, Body body, Grid<Rank> grid) {
  using namespace detail;
  const long points = grid.points();
  if (points == 0) return;
  // With one point a thread, the card cannot start blocks as fast as light bodies finish.
  const long residentThreads = 2048L * region.multiprocessors();
  const int each = points >= 16 * residentThreads ? 2 : 1;
  if constexpr (Rank == 1) {
    const Columns columns = Columns::aligned(grid.ranges[0]);
    // Few points are spread over the card, since each may be a long walk.
    const int threads =
        max(powerOfTwoAtLeast(static_cast<double>(points) / (2 * region.multiprocessors()),
                              blockThreads),
            warpThreads);
    const long blocks = ceilDiv(columns.end - columns.origin, threads * each);
    launch<lineKernel<Body>>(region, Body::name, inOneRow(blocks, threads), body, columns, each);
  } else {
    mapPatches(region, body, grid, each);
  }
}

template <class Body> void serial(Region &region, Body body) {
  detail::launch<detail::serialKernel<Body>>(region, Body::name, {1, 1}, body);
}

} // namespace looplift
