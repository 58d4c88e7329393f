// Grids of several axes, cut into patches of rows and columns. The rows of a patch share cache
// lines in stencils.
#pragma once

#include "looplift/detail/cuda_grid.cuh"

namespace looplift::detail {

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
template <class Body, int Rank>
inline constexpr int batchOf = [] {
  constexpr auto bytes = sizeof(LoadedBy<Body>);
  // A body loads this much only if its points share much of it, as those of a wide filter do.
  constexpr bool sharesMuch = Rank == 2 && bytes > 72;
  return !loadsEarly<Body> ? 2 : bytes <= 2 || sharesMuch ? 8 : 4;
}();

template <int Rank> class Patches {
public:
  /// A thread takes several points along this axis. With three, a patch then spans them all.
  static constexpr int walkedAxis = Rank < 3 ? 0 : Rank - 3;

  Patches(const Grid<Rank> &grid, int pointsPerThread)
      : walked_(grid.ranges[walkedAxis]),
        each_(walked_.count >= pointsPerThread ? pointsPerThread : 1), rows_(walksOf(grid)) {
    const Range last = grid.ranges[Rank - 1];
    // Short rows lie end to end in a block. Few rows make it wide.
    const bool isShort = last.count <= blockThreads / 2;
    const int usualWidth =
        last.count < 2 * blockThreads - warpThreads ? warpThreads : 2 * warpThreads;
    const int tallest = powerOfTwoAtLeast(static_cast<double>(rows_.points()), blockThreads);
    columns_ = isShort ? Columns::tight(last) : Columns::aligned(last);
    width = isShort ? last.count : max(usualWidth, blockThreads / tallest);
    height = blockThreads / width;
  }

  long across() const { return ceilDiv(columns_.end - columns_.origin, width); }
  long down() const { return ceilDiv(rows_.points(), height); }

  /// Runs the points of the thread at `x` and `y` in the patch at `left` and `top`.
  template <class Body, class... Partials>
  __device__ void run(const Body &body, unsigned left, unsigned top, unsigned x, unsigned y,
                      Partials &...partials) const {
    const long column = columns_.origin + static_cast<long>(left) * width + x;
    const long row = static_cast<long>(top) * height + y;
    if (!columns_.has(column) || row >= rows_.points() || y >= height) return;
    const Point<Rank - 1> outer = rows_.point(row);
    const long done = outer.indices[walkedAxis] * each_;
    const auto pointAt = [&](int step) {
      Point<Rank> point;
#pragma unroll
      for (int axis = 0; axis + 1 < Rank; ++axis) point.indices[axis] = outer.indices[axis];
      point.indices[walkedAxis] = walked_.first + done + step;
      point.indices[Rank - 1] = column;
      return point;
    };
    const int count = static_cast<int>(min<long>(walked_.count - done, each_));
    if constexpr (loadsEarly<Body>)
      if (count == batchOf<Body, Rank>)
        return runBatch<batchOf<Body, Rank>>(body, pointAt, partials...);
#pragma unroll 1
    for (int step = 0; step < count; ++step) runAt(body, pointAt(step), partials...);
  }

  /// In threads.
  unsigned width;
  unsigned height;

private:
  Grid<Rank - 1> walksOf(const Grid<Rank> &grid) const {
    Grid<Rank - 1> outer;
    for (int axis = 0; axis + 1 < Rank; ++axis) outer.ranges[axis] = grid.ranges[axis];
    outer.ranges[walkedAxis] = {0, ceilDiv(walked_.count, each_)};
    return outer;
  }

  Range walked_;
  int each_;
  Numbering<Rank - 1> rows_;
  Columns columns_{};
};

/// Such rows are best numbered end to end, or a warp would not touch neighbouring elements.
template <int Rank> bool hasShortRows(const Grid<Rank> &grid) {
  return grid.ranges[Rank - 1].count < warpThreads;
}

/// The grid has points enough for each thread to take a batch.
template <class Body, int Rank> bool takesBatches(const Grid<Rank> &grid, int multiprocessors) {
  return grid.points() >=
         (loadsEarly<Body> ? batchOf<Body, Rank> / 2 : 16) * 2048L * multiprocessors;
}

} // namespace looplift::detail
