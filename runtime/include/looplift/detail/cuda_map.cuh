// Kernels whose threads do not cooperate.
#pragma once

#include "looplift/detail/cuda_grid.cuh"

namespace looplift {
namespace detail {

template <class Body, int Rank>
__global__ void __launch_bounds__(blockThreads)
    mapKernel(const Body body, const Numbering<Rank> numbering, const int pointsPerThread) {
  long flat = static_cast<long>(blockIdx.x) * pointsPerThread * blockThreads + threadIdx.x;
#pragma unroll 1
  for (int done = 0; done < pointsPerThread && flat < numbering.points(); ++done) {
    numbering.at(flat, [&](auto... indices) { body(indices...); });
    flat += blockThreads;
  }
}

template <class Body> __global__ void serialKernel(const Body body) { body(); }

} // namespace detail

template <class Body, int Rank> void map(Region &region, Body body, Grid<Rank> grid) {
  using namespace detail;
  const Numbering<Rank> numbering(grid);
  const long points = numbering.points();
  if (points == 0) return;
  const long residentThreads = 2048L * region.multiprocessors();
  const int each = points >= 16 * residentThreads ? 2 : 1;
  launch(region, Body::name, mapKernel<Body, Rank>,
         {ceilDiv(points, blockThreads * each), blockThreads}, body, numbering, each);
}

template <class Body> void serial(Region &region, Body body) {
  detail::launch(region, Body::name, detail::serialKernel<Body>, {1, 1}, body);
}

} // namespace looplift
