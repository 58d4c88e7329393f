// Maps that add to small arrays, as histograms do. Each block adds to a copy in shared memory, and
// passes on the bins that it has touched.
#pragma once

#include "looplift/detail/cuda/atomics.cuh"
#include "looplift/detail/cuda/map.cuh"
#include "looplift/detail/cuda/reduce.cuh"

namespace looplift {
namespace detail {

/// The elements of one array that have a copy, and where that starts in shared memory.
struct Bins {
  long first;
  int count;
  int offset;
};

template <int Count> struct AllBins {
  Bins of[Count];
};

template <class T> __device__ T *copyOf(const Bins &bins) {
  extern __shared__ __align__(16) char slots[];
  return reinterpret_cast<T *>(slots + bins.offset);
}

template <class T> __device__ void redirect(T *&array, const Bins &bins) {
  T *copy = copyOf<T>(bins);
  for (int at = threadIdx.x; at < bins.count; at += blockThreads) copy[at] = Sum<T>::identity();
  array = copy - bins.first;
}

/// A positive zero would still change a negative one.
template <class T> __device__ bool changesNothing(T term) {
  if constexpr (std::is_integral_v<T>)
    return term == 0;
  else if constexpr (std::is_floating_point_v<T>)
    return isNegativeZero(term);
  else
    return isNegativeZero(term.real) && isNegativeZero(term.imaginary);
}

template <class T> __device__ void passOnBins(T *array, const Bins &bins) {
  for (int at = threadIdx.x; at < bins.count; at += blockThreads) {
    const T sum = copyOf<T>(bins)[at];

    if (!changesNothing(sum)) looplift::atomicAdd(array[bins.first + at], sum);
  }
}

template <auto... Members> struct Arrays {
  template <class Body, class Visit> static __device__ void forEach(Body &body, Visit visit) {
    int number = 0;
    (visit(body.*Members, number++), ...);
  }
  static constexpr int count = sizeof...(Members);
};

template <class Binned, class Body, int Rank, class... Operations>
__global__ void __launch_bounds__(blockThreads)
    histogramKernel(const Body body, const Numbering<Rank> numbering,
                    const AllBins<Binned::count> bins, const Workspace workspace,
                    Into<Operations>... into) {
  Body own = body;
  Binned::forEach(own, [&](auto *&array, int number) { redirect(array, bins.of[number]); });
  __syncthreads();
  awaitEarlierKernels();
  [&](auto... partials) {
    runShare(own, numbering, partials...);
    __syncthreads();
    Binned::forEach(body, [&](auto *array, int number) { passOnBins(array, bins.of[number]); });
    if constexpr (sizeof...(Operations) > 0)
      finishReductions<Operations...>(workspace, into..., partials...);
  }(Operations::identity()...);
}

} // namespace detail

template <auto... Members, class Body, int Rank, class... Operations>
void histogram(Region &region, Body body, Grid<Rank> grid, Into<Operations>... into) {
  using namespace detail;
  constexpr long mostBytes = 40 << 10;
  // Clearing a bin and passing it on costs about as much as this many points.
  constexpr long pointsForBin = 4;
  AllBins<sizeof...(Members)> bins{};
  long bytes = 0;
  long count = 0;
  int number = 0;
  const auto lay = [&](const auto *array) {
    const Dimension reach = region.reach(array, sizeof *array);
    const long elements =
        reach.end > reach.first ? min(reach.end - reach.first, mostBytes) : mostBytes;
    bins.of[number++] = {reach.first, static_cast<int>(elements), static_cast<int>(bytes)};
    bytes += ceilDiv(elements * sizeof *array, sizeof(long)) * sizeof(long);
    count += elements;
  };
  (lay(body.*Members), ...);

  constexpr auto kernel = histogramKernel<Arrays<Members...>, Body, Rank, Operations...>;
  const long busy =
      grid.points() / max(pointsForBin * count, long{sharedAtOnce<Body> * blockThreads});
  if (bytes <= mostBytes && busy >= region.multiprocessors() / 4) {
    const int shared = static_cast<int>(bytes);
    const long resident =
        max(residentBlocks<kernel>(blockThreads, shared), 1) * long{region.multiprocessors()};
    const long blocks = min(min(busy, resident), Workspace::mostBlocks(1 + sizeof...(Operations)));
    launch<kernel>(region, Body::name, inOneRow(blocks, blockThreads, shared), body,
                   Numbering<Rank>(grid), bins, Workspace{static_cast<char *>(region.workspace())},
                   into...);
  } else if constexpr (sizeof...(Operations) == 0) {
    map(region, body, grid);
  } else {
    reduce(region, body, grid, into...);
  }
}

} // namespace looplift
