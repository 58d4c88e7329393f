// Kernels whose threads do not cooperate.
#pragma once

#include "looplift/detail/cuda_transpose.cuh"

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

/// The points that a thread takes in a large grid. With one, too few bytes are in flight, and the
/// card cannot start blocks as fast as light bodies finish.
template <class Body>
inline constexpr int batchOf = !loadsEarly<Body>             ? 2
                               : sizeof(LoadedBy<Body>) <= 2 ? BATCH_A
                                                             : BATCH_B;

template <class Body>
__global__ void __launch_bounds__(blockThreads)
    lineKernel(const Body body, const Columns columns, const int pointsPerThread) {
  awaitEarlierKernels();
  long column =
      columns.origin + static_cast<long>(blockIdx.x) * pointsPerThread * blockDim.x + threadIdx.x;
  constexpr int batch = batchOf<Body>;
  if constexpr (loadsEarly<Body>)
    if (pointsPerThread == batch && column >= columns.first &&
        column + (batch - 1) * blockThreads < columns.end)
      return runBatch<batch>(body, [&](int at) { return Point<1>{column + at * blockThreads}; });
#pragma unroll 1
  for (int done = 0; done < pointsPerThread; ++done, column += blockDim.x)
    if (columns.has(column)) runAt(body, Point<1>{column});
}

/// The axis along which a thread takes several points. With three, a block then spans them all.
template <int Rank> inline constexpr int walkedAxisOf = Rank < 3 ? 0 : Rank - WALK;

struct Walk {
  Range range;
  int pointsPerThread;
};

/// A block takes a patch of several rows, which share cache lines in stencils. `rows` numbers the
/// walks, not the points, of the walked axis.
template <class Body, int Rank>
__global__ void __launch_bounds__(blockThreads, loadsEarly<Body> ? PMIN : 0)
    patchKernel(const Body body, const Numbering<Rank - 1> rows, const Columns columns,
                const Walk walk) {
  awaitEarlierKernels();
  const long column = columns.origin + static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
  const long row =
      static_cast<long>(blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  if (!columns.has(column) || row >= rows.points()) return;
  constexpr int axis = WALKED(Rank);
  const Point<Rank - 1> outer = rows.point(row);
  const long done = outer.indices[axis] * walk.pointsPerThread;
  const auto pointAt = [&](int step) {
    Point<Rank> point;
#pragma unroll
    for (int other = 0; other + 1 < Rank; ++other) point.indices[other] = outer.indices[other];
    point.indices[axis] = walk.range.first + done + step;
    point.indices[Rank - 1] = column;
    return point;
  };
  const int count = static_cast<int>(min<long>(walk.range.count - done, walk.pointsPerThread));
  if constexpr (loadsEarly<Body>)
    if (count == batchOf<Body>) return runBatch<batchOf<Body>>(body, pointAt);
#pragma unroll 1
  for (int step = 0; step < count; ++step) runAt(body, pointAt(step));
}

template <class Body> __global__ void serialKernel(const Body body) {
  awaitEarlierKernels();
  body();
}

template <class Body>
void mapLine(Region &region, const Body &body, Range range, int pointsPerThread) {
  const Columns columns = Columns::aligned(range);
  // Few points are spread over the card, since each may be a long walk.
  const double share = static_cast<double>(range.count) / (2 * region.multiprocessors());
  const int threads = max(powerOfTwoAtLeast(share, blockThreads), warpThreads);
  const long blocks = ceilDiv(columns.end - columns.origin, threads * pointsPerThread);
  launch<lineKernel<Body>>(region, Body::name, inOneRow(blocks, threads), body, columns,
                           pointsPerThread);
}

template <class Body, int Rank>
void mapPatches(Region &region, const Body &body, const Grid<Rank> &grid, int pointsPerThread) {
  const Range last = grid.ranges[Rank - 1];
  const Range walked = grid.ranges[WALKED(Rank)];
  // Short rows lie end to end in a warp, so a thread must not take neighbouring ones.
  const bool walks = (Rank > 2 || last.count >= warpThreads) && walked.count >= pointsPerThread;
  const Walk walk{walked, walks ? pointsPerThread : 1};
  Grid<Rank - 1> outer;
  for (int axis = 0; axis + 1 < Rank; ++axis) outer.ranges[axis] = grid.ranges[axis];
  outer.ranges[WALKED(Rank)] = {0, ceilDiv(walked.count, walk.pointsPerThread)};
  const Numbering<Rank - 1> rows(outer);

  // Few rows make a block wide.
  const bool isShort = last.count <= blockThreads / 2;
  const Columns columns = isShort ? Columns::tight(last) : Columns::aligned(last);
  const int usualWidth =
      last.count < 2 * blockThreads ? warpThreads : TUNE("WIDTH", 2) * warpThreads;
  const int tallest = powerOfTwoAtLeast(static_cast<double>(rows.points()), blockThreads);
  const unsigned width = isShort ? last.count : max(usualWidth, blockThreads / tallest);
  const unsigned height = blockThreads / width;

  constexpr long mostBands = 65535;
  const long bands = ceilDiv(rows.points(), height);
  const long layers = ceilDiv(bands, mostBands);
  const dim3 blocks(ceilDiv(columns.end - columns.origin, width), ceilDiv(bands, layers), layers);
  launch<patchKernel<Body, Rank>>(region, Body::name, {blocks, {width, height}}, body, rows,
                                  columns, walk);
}

} // namespace detail

template <class Body, int Rank> void map(Region &region, Body body, Grid<Rank> grid) {
  using namespace detail;
  const long points = grid.points();
  if (points == 0) return;
  if constexpr (isCrossed<Body>)
    if (fillsSquares(grid)) return mapSquares(region, body, grid);
  const long waves = points / (2048L * region.multiprocessors());
  const int each = waves >= (loadsEarly<Body> ? TUNE("WAVES", 2) : 16) ? batchOf<Body> : 1;
  if constexpr (Rank == 1)
    mapLine(region, body, grid.ranges[0], each);
  else
    mapPatches(region, body, grid, each);
}

template <class Body> void serial(Region &region, Body body) {
  detail::launch<detail::serialKernel<Body>>(region, Body::name, {1, 1}, body);
}

} // namespace looplift
