// Maps that read across the rows that they write. A block loads a square along one axis, turns it
// in shared memory, and runs it along the other.
#pragma once

#include "looplift/detail/cuda/grid.cuh"

namespace looplift::detail {

template <class Body> inline constexpr int sideOf = sizeof(LoadedBy<Body>) <= 8 ? 64 : 32;

template <class Body, int Rank>
__global__ void __launch_bounds__(blockThreads)
    squareKernel(const Body body, const Numbering<Rank> squares, const Range rows,
                 const Range columns) {
  constexpr int side = sideOf<Body>;
  constexpr int step = blockThreads / side;
  // The spare column spreads a column's elements over the banks.
  __shared__ LoadedBy<Body> square[side][side + 1];
  awaitEarlierKernels();
  const Point<Rank> corner = squares.point(blockIdx.x);
  const long top = corner.indices[Rank - 2] * side;
  const long left = corner.indices[Rank - 1] * side;
  const int height = static_cast<int>(min<long>(rows.count - top, side));
  const int width = static_cast<int>(min<long>(columns.count - left, side));
  const auto at = [&](int row, int column, auto visit) {
    Point<Rank> point = corner;
    point.indices[Rank - 2] = rows.first + top + row;
    point.indices[Rank - 1] = columns.first + left + column;
    spread(point.indices, visit);
  };
  const int across = threadIdx.x % side;
  const int down = threadIdx.x / side;

  // Threads beyond the edge load the edge again, which leaves no test between the loads.
  LoadedBy<Body> loaded[side / step];
#pragma unroll
  for (int line = 0; line < side / step; ++line)
    at(min(across, height - 1), min(down + line * step, width - 1),
       [&](auto... indices) { loaded[line] = body.load(indices...); });
#pragma unroll
  for (int line = 0; line < side / step; ++line) square[across][down + line * step] = loaded[line];
  __syncthreads();
  if (across >= width) return;
#pragma unroll 4
  for (int row = down; row < height; row += step)
    at(row, across, [&](auto... indices) { body(square[row][across], indices...); });
}

template <int Rank> bool fillsSquares(const Grid<Rank> &grid) {
  return min(grid.ranges[Rank - 2].count, grid.ranges[Rank - 1].count) >= warpThreads / 2;
}

template <class Body, int Rank>
void mapSquares(Region &region, const Body &body, const Grid<Rank> &grid) {
  Grid<Rank> squares = grid;
  for (const int axis : {Rank - 2, Rank - 1})
    squares.ranges[axis] = {0, ceilDiv(grid.ranges[axis].count, sideOf<Body>)};
  launch<squareKernel<Body, Rank>>(region, Body::name, inOneRow(squares.points(), blockThreads),
                                   body, Numbering<Rank>(squares), grid.ranges[Rank - 2],
                                   grid.ranges[Rank - 1]);
}

} // namespace looplift::detail
