// Kernels in which a team of threads shares each iteration's inner loops.
#pragma once

#include "looplift/detail/cuda_reduce.cuh"

namespace looplift {

/// `lanes` threads of a block, `spacing` apart. Both are powers of two. A team that spans warps
/// waits at the block's barrier, so all teams of its block must reach the same calls.
class Team {
public:
  __device__ Team(int lanes, int spacing)
      : lanes_(lanes), spacing_(spacing), lane_(threadIdx.x / spacing % lanes) {}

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
    value = ofThread[threadIdx.x % spacing_];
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

inline TeamGeometry chooseGeometry(TeamShape shape, long points, int multiprocessors, int most) {
  const double threadsToFill = 1024.0 * multiprocessors;
  const int toFill = powerOfTwoAtLeast(threadsToFill / static_cast<double>(max(points, 1L)), most);
  if (shape.layout == Layout::Rows) {
    const int forWidth = powerOfTwoAtLeast(shape.width, most);
    // Long rows get a block each, so that a second pass over one finds it in the cache.
    const int forCache = powerOfTwoAtLeast(shape.width / 16, most);
    const int forCoalescing = powerOfTwoAtLeast(shape.width / 2, warpThreads);
    const int lanes = min(max(max(toFill, forCache), forCoalescing), forWidth);
    return {lanes, 1, lanes > warpThreads ? lanes : min(128, most)};
  }
  const int lanes = min(toFill, powerOfTwoAtLeast(shape.width / 4, most));
  if (lanes == 1) return {1, 1, min(128, most)};
  // Eight neighbouring columns fill whole memory sectors.
  const int spacing = min(max(min(most / lanes, warpThreads), 8),
                          powerOfTwoAtLeast(static_cast<double>(points), warpThreads));
  const int fitting = min(lanes, most / spacing);
  return {fitting, spacing, spacing == 1 ? max(fitting, warpThreads) : fitting * spacing};
}

template <class Body, int Rank, class... Operations>
__global__ void teamsKernel(const Body body, const Numbering<Rank> numbering,
                            const TeamGeometry geometry, const Workspace workspace,
                            Into<Operations>... into) {
  const Team team(geometry.lanes, geometry.spacing);
  const int teamsInBlock = blockDim.x / geometry.lanes;
  const int inBlock =
      geometry.spacing == 1 ? threadIdx.x / geometry.lanes : threadIdx.x % geometry.spacing;
  [&](auto... partials) {
    for (long flat = static_cast<long>(blockIdx.x) * teamsInBlock + inBlock;
         flat < numbering.points(); flat += static_cast<long>(gridDim.x) * teamsInBlock)
      numbering.at(flat, [&](auto... indices) { body(team, indices..., partials...); });
    if constexpr (sizeof...(Operations) > 0)
      finishReductions<Operations...>(workspace, into..., partials...);
  }(Operations::identity()...);
}

/// The largest block that a kernel's registers allow.
template <class Kernel> int largestBlock(Kernel kernel) {
  cudaFuncAttributes attributes{};
  // On failure the launch fails too, and is reported.
  if (cudaFuncGetAttributes(&attributes, kernel) != cudaSuccess) return warpThreads;
  return powerOfTwoAtLeast(attributes.maxThreadsPerBlock / 2 + 1, mostBlockThreads);
}

} // namespace detail

/// Reductions over the grid need the layout Rows: only there do idle teams miss no barrier.
template <class Body, int Rank, class... Operations>
void teams(Region &region, Body body, Grid<Rank> grid, TeamShape shape, Into<Operations>... into) {
  using namespace detail;
  constexpr int reductions = sizeof...(Operations);
  const Numbering<Rank> numbering(grid);
  if (numbering.points() == 0 && reductions == 0) return;
  const auto kernel = teamsKernel<Body, Rank, Operations...>;
  static const int most = largestBlock(kernel);
  const TeamGeometry geometry =
      chooseGeometry(shape, numbering.points(), region.multiprocessors(), most);
  long blocks =
      min(max(ceilDiv(numbering.points(), geometry.threads / geometry.lanes), 1L), (1L << 31) - 1);
  if constexpr (reductions > 0)
    blocks = min(blocks, min(Workspace::mostBlocks(reductions), 16L * region.multiprocessors()));
  const int sharedBytes = geometry.spacing > 1 ? geometry.threads * Workspace::slotBytes : 0;
  launch(region, Body::name, kernel, {blocks, geometry.threads, sharedBytes}, body, numbering,
         geometry, Workspace{static_cast<char *>(region.workspace())}, into...);
}

} // namespace looplift
