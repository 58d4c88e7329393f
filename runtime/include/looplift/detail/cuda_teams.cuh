// Kernels in which a team of threads shares each iteration's inner loops.
#pragma once

#include "looplift/detail/cuda_reduce.cuh"

namespace looplift {
namespace detail {

/// The divisor is a power of two.
__device__ inline unsigned shiftOut(unsigned dividend, int divisor) {
  return dividend >> (31 - __clz(divisor));
}

} // namespace detail

/// `lanes` threads of a block, `spacing` apart. Both are powers of two. A team that spans warps
/// waits at the block's barrier, so all teams of its block must reach the same calls.
class Team {
public:
  __device__ Team(int lanes, int spacing)
      : lanes_(lanes), spacing_(spacing),
        lane_(detail::shiftOut(threadIdx.x, spacing) & (lanes - 1)) {}

  template <class Body> __device__ void each(long first, long end, Body body) const {
    synchronise();
    share(first, end, body);
    synchronise();
  }

  template <class... Operations, class Body>
  __device__ void reduce(long first, long end, Body body,
                         typename Operations::Result &...variables) const {
    [&](auto... partials) {
      each(first, end, [&](long index) { body(index, partials...); });
      ((variables = Operations::apply(variables, combine<Operations>(partials))), ...);
    }(Operations::identity()...);
  }

  template <class Body> __device__ void once(Body body) const {
    synchronise();
    if (lane_ == 0) body();
    synchronise();
  }

private:
  template <class Body> __device__ void share(long first, long end, Body body) const {
    long index = first + lane_;
    // Four at a time with no test between them, so that their loads are in flight together.
    for (; index + 3 * lanes_ < end; index += 4 * lanes_) {
#pragma unroll
      for (int step = 0; step < 4; ++step) body(index + step * lanes_);
    }
#pragma unroll 1
    for (; index < end; index += lanes_) body(index);
  }

  __device__ bool withinWarp() const { return spacing_ == 1 && lanes_ <= detail::warpThreads; }

  __device__ unsigned laneMask() const {
    return ~0U >> (detail::warpThreads - lanes_) << (threadIdx.x % detail::warpThreads - lane_);
  }

  __device__ void synchronise() const {
    if (lanes_ == 1) return;
    if (withinWarp())
      __syncwarp(laneMask());
    else
      __syncthreads();
  }

  template <class Operation, class T> __device__ T combine(T value) const {
    if (lanes_ == 1) return value;
    if (withinWarp()) return detail::combineLanes<Operation>(value, 1, lanes_, laneMask());
    if (spacing_ == 1) return detail::combineBlock<Operation>(value);
    auto *ofThread = reinterpret_cast<T *>(exchange());
    ofThread[threadIdx.x] = value;
    for (int distance = lanes_ / 2; distance > 0; distance /= 2) {
      __syncthreads();
      if (lane_ < distance)
        ofThread[threadIdx.x] =
            Operation::combine(ofThread[threadIdx.x], ofThread[threadIdx.x + distance * spacing_]);
    }
    __syncthreads();
    value = ofThread[threadIdx.x & (spacing_ - 1)];
    __syncthreads();
    return value;
  }

  /// One slot for each thread of a block of columns.
  static __device__ char *exchange() {
    extern __shared__ __align__(16) char slots[];
    return slots;
  }

  int lanes_;
  int spacing_;
  int lane_;
};

namespace detail {

struct TeamGeometry {
  int lanes;
  int spacing;
  int threads;
};

/// Picks the size of teams from figures measured on an H100.
class GeometryChoice {
public:
  GeometryChoice(double width, long points, int multiprocessors, int mostThreads)
      : width_(width), pointsEach_(static_cast<double>(max(points, 1L)) / multiprocessors),
        points_(points), mostThreads_(mostThreads) {}

  TeamGeometry ofRows() const {
    // Long rows get a block each, so that a second pass over one finds it in the cache.
    const int forLength = max(max(sharing(4, 8), sharing(16, 64)), sharing(32, 256));
    // Few rows get more threads, though barriers slow down as teams grow.
    const int forFewRows = min(filling(512), max(sharing(1, 256), sharing(4, 1024)));
    const int forFewLongRows = min(filling(1024), sharing(32, 1024));
    const int lanes = max(forLength, max(forFewRows, forFewLongRows));
    return {lanes, 1, lanes > warpThreads ? lanes : smallBlock()};
  }

  TeamGeometry ofColumns() const {
    const int wanted = min(max(filling(1024), sharing(128, 32)), sharing(8, 1024));
    if (wanted == 1) return {1, 1, smallBlock()};
    // Sixteen neighbours fill a cache line, but few columns must spread over the card.
    const int neighbours =
        max(powerOfTwoAtLeast(pointsEach_, 16), powerOfTwoAtLeast(4 * pointsEach_, 4));
    const int spacing = min(max(neighbours, smallBlock() / wanted),
                            powerOfTwoAtLeast(static_cast<double>(points_), mostThreads_));
    const int lanes = min(wanted, mostThreads_ / spacing);
    return {lanes, spacing, spacing == 1 ? max(lanes, warpThreads) : lanes * spacing};
  }

private:
  /// Lanes that take about `iterations` each, up to a limit.
  int sharing(int iterations, int limit) const {
    return powerOfTwoAtLeast(width_ / iterations, min(limit, mostThreads_));
  }
  /// Lanes that give each multiprocessor this many threads.
  int filling(int threads) const { return powerOfTwoAtLeast(threads / pointsEach_, mostThreads_); }
  int smallBlock() const { return min(128, mostThreads_); }

  double width_;
  double pointsEach_;
  long points_;
  int mostThreads_;
};

template <class Body, int Rank, class... Operations>
__global__ void teamsKernel(const Body body, const Numbering<Rank> numbering,
                            const TeamGeometry geometry, const Workspace workspace,
                            Into<Operations>... into) {
  awaitEarlierKernels();
  const Team team(geometry.lanes, geometry.spacing);
  const int teamsInBlock = shiftOut(blockDim.x, geometry.lanes);
  const int inBlock = geometry.spacing == 1 ? shiftOut(threadIdx.x, geometry.lanes)
                                            : threadIdx.x & (geometry.spacing - 1);
  [&](auto... partials) {
    for (long flat = static_cast<long>(blockIdx.x) * teamsInBlock + inBlock;
         flat < numbering.points(); flat += static_cast<long>(gridDim.x) * teamsInBlock)
      numbering.at(flat, [&](auto... indices) { body(team, indices..., partials...); });
    if constexpr (sizeof...(Operations) > 0)
      finishReductions<Operations...>(workspace, into..., partials...);
  }(Operations::identity()...);
}

} // namespace detail

template <class Body, int Rank, class... Operations>
void teams(Region &region, Body body, Grid<Rank> grid, TeamShape shape, Into<Operations>... into) {
  using namespace detail;
  constexpr int reductions = sizeof...(Operations);
  const Numbering<Rank> numbering(grid);
  if (numbering.points() == 0 && reductions == 0) return;
  constexpr auto kernel = teamsKernel<Body, Rank, Operations...>;
  const int multiprocessors = region.multiprocessors();
  // The largest block that the kernel's registers allow.
  const int allowed = max(attributesOf<kernel>().maxThreadsPerBlock, warpThreads);
  const GeometryChoice choice(shape.width, numbering.points(), multiprocessors,
                              powerOfTwoAtLeast(allowed / 2 + 1, mostBlockThreads));
  // Reductions over the grid need rows: only there do idle teams miss no barrier.
  const TeamGeometry geometry =
      shape.layout == Layout::Rows || reductions > 0 ? choice.ofRows() : choice.ofColumns();
  long blocks =
      min(max(ceilDiv(numbering.points(), geometry.threads / geometry.lanes), 1L), (1L << 31) - 1);
  if constexpr (reductions > 0)
    blocks = min(blocks, min(Workspace::mostBlocks(reductions), 16L * multiprocessors));
  const int sharedBytes = geometry.spacing > 1 ? geometry.threads * Workspace::slotBytes : 0;
  launch<kernel>(region, Body::name, inOneRow(blocks, geometry.threads, sharedBytes), body,
                 numbering, geometry, Workspace{static_cast<char *>(region.workspace())}, into...);
}

} // namespace looplift
