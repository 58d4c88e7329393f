// The few rows of a sparse matrix that are far longer than the rest. The grid is of rows, or of
// rows and columns. `pick(row, isLong)` chooses rows, and a whole block runs
// `body(team, indices...)` for each. All teams of one row must reach the same calls.
#pragma once

#ifdef __CUDACC__
#include "looplift/detail/cuda/teams.cuh"
#else
#include "looplift/detail/emulated/skeletons.hpp"
#endif

namespace looplift {
namespace detail {

#ifdef __CUDACC__

/// Deals rows to the blocks that look for long ones, in short runs, since long rows often cluster.
struct RowSearch {
  RowSearch(Range rows, int threads, int multiprocessors)
      : rows(rows), each(min<long>(ceilDiv(rows.count, 2L * multiprocessors), threads)),
        run(each == threads ? 8 : 1), blocks(ceilDiv(rows.count, each)) {}

  /// The whole block calls `visit` with each of its long rows, until that returns false.
  template <class Pick, class Visit> __device__ void forEach(const Pick &pick, Visit visit) const {
    __shared__ unsigned ofWarp[warpThreads];
    const auto offsetOf = [&](int slot) {
      return (static_cast<long>(slot / run) * blocks + blockIdx.x % blocks) * run + slot % run;
    };
    bool isLong = false;
    if (threadIdx.x < each && offsetOf(threadIdx.x) < rows.count)
      pick(rows.first + offsetOf(threadIdx.x), isLong);
    const unsigned found = __ballot_sync(~0U, isLong);
    if (threadIdx.x % warpThreads == 0) ofWarp[threadIdx.x / warpThreads] = found;
    if (__syncthreads_or(isLong) == 0) return;
    for (int warp = 0; warp * warpThreads < each; ++warp)
      for (unsigned left = ofWarp[warp]; left != 0; left &= left - 1)
        if (!visit(rows.first + offsetOf(warp * warpThreads + __ffs(left) - 1))) return;
  }

  Range rows;
  int each;
  int run;
  unsigned blocks;
};

template <class Pick, class Body, int Rank>
__global__ void longRowsKernel(const Pick pick, const Body body, const RowSearch search,
                               const Range columns, const int spacing) {
  awaitEarlierKernels();
  const Team team(blockDim.x / spacing, spacing);
  const long column =
      static_cast<long>(blockIdx.x / search.blocks) * spacing + threadIdx.x % spacing;
  search.forEach(pick, [&](long row) {
    if constexpr (Rank == 1)
      body(team, row);
    else if (column < columns.count)
      body(team, row, columns.first + column);
    return Rank == 1 || column < columns.count;
  });
}

#else

template <class Pick, class Body> struct IfPicked : Body {
  Pick pick;

  template <class... Columns>
  void operator()(const Team &team, long row, Columns... columns) const {
    bool isLong = false;
    pick(row, isLong);
    if (isLong) Body::operator()(team, row, columns...);
  }
};

#endif

} // namespace detail

template <class Pick, class Body, int Rank>
void longRows(Region &region, Pick pick, Body body, Grid<Rank> grid) {
  using namespace detail;
#ifdef __CUDACC__
  if (grid.points() == 0) return;
  constexpr auto kernel = longRowsKernel<Pick, Body, Rank>;
  const int threads = largestBlock<kernel>();
  const long columns = grid.points() / grid.ranges[0].count;
  const int spacing = powerOfTwoAtLeast(static_cast<double>(columns), warpThreads);
  const RowSearch search(grid.ranges[0], threads, region.multiprocessors());
  const int sharedBytes = spacing > 1 ? threads * Workspace::slotBytes : 0;
  launch<kernel>(region, Body::name,
                 inOneRow(search.blocks * ceilDiv(columns, spacing), threads, sharedBytes), pick,
                 body, search, grid.ranges[Rank - 1], spacing);
#else
  teams(region, IfPicked<Pick, Body>{body, pick}, grid, {});
#endif
}

} // namespace looplift
