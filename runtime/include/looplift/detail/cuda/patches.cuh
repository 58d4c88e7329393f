// Grids of several axes, cut into patches of rows and columns. The rows of a patch share cache
// lines in stencils.
#pragma once

#include "looplift/detail/cuda/grid.cuh"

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

/// It counts in 32 bits, since in a stencil these sums take as long as the body.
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
    origin_ = isShort ? last.first : Columns::aligned(last).origin;
    margin_ = last.first - origin_;
    columnCount_ = last.count;
    // Far enough to hide the memory's latency, and near enough to stay in the cache.
    constexpr long leadPoints = 700'000;
    lead_ = ceilDiv(leadPoints, each_ * last.count);
    width = isShort ? last.count : max(usualWidth, blockThreads / tallest);
    height = blockThreads / width;
  }

  static bool canNumber(const Grid<Rank> &grid) {
    constexpr long most = 1L << 30;
    const long columns = grid.ranges[Rank - 1].count;
    return columns < most && grid.points() / columns < most;
  }

  long across() const { return ceilDiv(margin_ + columnCount_, width); }
  long down() const { return ceilDiv(rows_.points(), height); }

  /// Runs the points of the thread at `x` and `y` in the patch at `left` and `top`.
  template <class Body, class... Partials>
  __device__ void run(const Body &body, unsigned left, unsigned top, unsigned x, unsigned y,
                      Partials &...partials) const {
    const unsigned across = left * width + x;
    const unsigned row = top * height + y;
    if (across - margin_ >= columnCount_ || row >= static_cast<unsigned>(rows_.points())) return;
    constexpr int batch = batchOf<Body, Rank>;
    if constexpr (prefetches<Body>)
      if (row + lead_ < static_cast<unsigned>(rows_.points()))
        if (const Walk later = walkAt(row + lead_, across); later.count == batch) {
#pragma unroll
          for (int step = 0; step < batch; ++step)
            spread(later(step).indices, [&](auto... indices) { body.prefetch(indices...); });
        }
    const Walk walk = walkAt(row, across);
    if constexpr (loadsEarly<Body>)
      if (walk.count == batch) return runBatch<batch>(body, walk, partials...);
#pragma unroll 1
    for (int step = 0; step < walk.count; ++step) runAt(body, walk(step), partials...);
  }

  /// In threads.
  unsigned width;
  unsigned height;

private:
  /// The points of one thread.
  struct Walk {
    Point<Rank> start;
    int count;

    __device__ Point<Rank> operator()(int step) const {
      Point<Rank> point = start;
      point.indices[walkedAxis] += step;
      return point;
    }
  };

  __device__ Walk walkAt(unsigned row, unsigned across) const {
    const Point<Rank - 1> outer = rows_.narrowPoint(row);
    const unsigned done = static_cast<unsigned>(outer.indices[walkedAxis]) * each_;
    Point<Rank> start;
#pragma unroll
    for (int axis = 0; axis + 1 < Rank; ++axis) start.indices[axis] = outer.indices[axis];
    start.indices[walkedAxis] = walked_.first + done;
    start.indices[Rank - 1] = origin_ + across;
    return {start, min(static_cast<int>(walked_.count - done), each_)};
  }

  Grid<Rank - 1> walksOf(const Grid<Rank> &grid) const {
    Grid<Rank - 1> outer;
    for (int axis = 0; axis + 1 < Rank; ++axis) outer.ranges[axis] = grid.ranges[axis];
    outer.ranges[walkedAxis] = {0, ceilDiv(walked_.count, each_)};
    return outer;
  }

  Range walked_;
  int each_;
  Numbering<Rank - 1> rows_;
  /// The first patch starts this many columns before the grid does.
  unsigned margin_;
  unsigned columnCount_;
  /// The rows from a thread's own to the one that it prefetches.
  unsigned lead_;
  long origin_;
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
