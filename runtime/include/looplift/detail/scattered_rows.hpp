// Adds listed entries to the rows that they pick. `body(indices..., place, term)` says what goes
// where in `array`. A thread takes a run of entries, and updates memory only when the place
// changes. Sorted entries then cost few atomic updates, and any order is still right.
#pragma once

#ifdef __CUDACC__
#include "looplift/detail/cuda/atomics.cuh"
#include "looplift/detail/cuda/grid.cuh"
#else
#include "looplift/detail/emulated/skeletons.hpp"
#endif

#include "looplift/detail/scalars.hpp"

namespace looplift {
namespace detail {

template <class Body, class T> struct Run {
  static constexpr const char *name = Body::name;
  Body body;
  T *array;
  Range entries;
  int length;

  struct Entry {
    long place;
    T term;
  };

  template <class... Column> __device__ void operator()(long run, Column... column) const {
    const auto load = [&](long offset) {
      Entry entry{};
      body(entries.first + run * length + offset, column..., entry.place, entry.term);
      return entry;
    };
    Entry held = load(0);
    const auto add = [&](Entry next) {
      if (next.place == held.place)
        next.term = Sum<T>::combine(held.term, next.term);
      else
        atomicAdd(array[held.place], held.term);
      held = next;
    };
    const int count = static_cast<int>(min<long>(length, entries.count - run * length));
    // Loads cannot pass an update, so two entries are loaded before either is added.
    int done = 1;
#ifdef __CUDACC__
#pragma unroll 1
#endif
    for (; done + 1 < count; done += 2) {
      const Entry first = load(done);
      const Entry second = load(done + 1);
      add(first);
      add(second);
    }
    if (done < count) add(load(done));
    // Without columns, neighbouring threads may end in one row.
    if constexpr (sizeof...(Column) == 0)
      scatterAdd(array[held.place], held.term);
    else
      atomicAdd(array[held.place], held.term);
  }
};

#ifdef __CUDACC__
template <class Body, int Rank>
__global__ void __launch_bounds__(blockThreads)
    runsKernel(const Body body, const Numbering<Rank> numbering) {
  awaitEarlierKernels();
  const long point = static_cast<long>(blockIdx.x) * blockThreads + threadIdx.x;
  if (point < numbering.points()) numbering.at(point, body);
}
#endif

} // namespace detail

template <class Body, class T, int Rank>
void scatteredRows(Region &region, Body body, T *array, Grid<Rank> entries) {
  using namespace detail;
  // Runs grow only while this many threads are left to fill the card.
  constexpr long fewestThreads = 1 << 20;
  // Without columns, longer runs would set the loads of neighbouring threads far apart.
  constexpr long longestRun = Rank == 1 ? 3 : 65;
  if (entries.points() == 0) return;
  // An odd length leaves whole pairs after the first entry.
  const long length = min(entries.points() / fewestThreads | 1, longestRun);
  const Run<Body, T> run{body, array, entries.ranges[0], static_cast<int>(length)};
  Grid<Rank> runs = entries;
  runs.ranges[0] = {0, (entries.ranges[0].count - 1) / length + 1};
#ifdef __CUDACC__
  launch<runsKernel<Run<Body, T>, Rank>>(
      region, Body::name, inOneRow(ceilDiv(runs.points(), blockThreads), blockThreads), run,
      Numbering<Rank>(runs));
#else
  map(region, run, runs);
#endif
}

} // namespace looplift
