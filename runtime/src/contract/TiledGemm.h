// The integer matrix product. On CUDA a block keeps a square of the output in registers, and
// passes slices of the inputs through shared memory.
#pragma once

#include "Blas.h"
#include "looplift/kernels.hpp"

namespace looplift::contraction::kernels {

/// An input, seen as lines that each run along the summed index.
template <class T> struct Lines {
  Lines(const Matrix &matrix, long count, bool contiguous)
      : data(reinterpret_cast<const T *>(matrix.data)), count(count),
        lineStep(contiguous ? matrix.leading : 1), termStep(contiguous ? 1 : matrix.leading),
        batchStep(matrix.batchStride) {}

  __device__ T at(long batch, long line, long term) const {
    return data[batch * batchStep + line * lineStep + term * termStep];
  }

  const T *data;
  long count;
  long lineStep;
  long termStep;
  long batchStep;
};

template <class T> struct IntegerGemm {
  static constexpr const char *name = "integer matrix product";

  explicit IntegerGemm(const Gemm &product)
      : a(product.a, product.m, product.a.transposed),
        b(product.b, product.n, !product.b.transposed), c(product.c), terms(product.k),
        alpha(static_cast<T>(product.alpha.integer)), replace(product.replace) {}

  __device__ void store(long batch, long row, long column, T total) const {
    T &element = reinterpret_cast<T *>(c.data)[batch * c.batchStride + column * c.leading + row];
    element = (replace ? 0 : element) + alpha * total;
  }

  Lines<T> a;
  Lines<T> b;
  Matrix c;
  long terms;
  T alpha;
  bool replace;
};

#ifdef __CUDACC__

/// Threads form a square of this side.
constexpr int tileThreads = 16;
constexpr int sliceTerms = 8;
/// A thread's rows and columns come in runs of four, which it reads from shared memory at once.
constexpr int runLength = 4;

/// One thread's share in moving the slices of an input for a tile of `Side` lines.
template <class T, int Side> class SliceMover {
public:
  /// The padding keeps the threads that store along a line in different banks.
  using Slice = T[sliceTerms][Side + runLength];

  __device__ SliceMover(const Lines<T> &lines, long batch, long firstLine) {
    // Neighbouring threads read neighbouring elements.
    const bool alongLines = lines.termStep == 1;
    line_ = alongLines ? threadIdx.x / sliceTerms : threadIdx.x % linesAtOnce;
    term_ = alongLines ? threadIdx.x % sliceTerms : threadIdx.x / linesAtOnce;
    linesLeft_ = static_cast<int>(min<long>(lines.count - firstLine, Side)) - line_;
    next_ = lines.data + batch * lines.batchStep + (firstLine + line_) * lines.lineStep +
            term_ * lines.termStep;
  }

  __device__ void fetch(const Lines<T> &lines, long termsLeft) {
#pragma unroll
    for (int step = 0; step < share; ++step) {
      const bool inside = term_ < termsLeft && step * linesAtOnce < linesLeft_;
      held_[step] = inside ? next_[step * linesAtOnce * lines.lineStep] : 0;
    }
    next_ += sliceTerms * lines.termStep;
  }

  __device__ void put(Slice &slice) const {
#pragma unroll
    for (int step = 0; step < share; ++step) slice[term_][line_ + step * linesAtOnce] = held_[step];
  }

private:
  static constexpr int linesAtOnce = tileThreads * tileThreads / sliceTerms;
  static constexpr int share = Side / linesAtOnce;
  const T *next_;
  int line_;
  int term_;
  int linesLeft_;
  T held_[share];
};

/// Where a thread's `index`th row or column lies in its tile.
__device__ inline int placeInTile(int thread, int index) {
  return (index / runLength * tileThreads + thread) * runLength + index % runLength;
}

/// Each thread sums `Each` by `Each` outputs.
template <class T, int Each>
__global__ void __launch_bounds__(tileThreads *tileThreads, 2)
    tiledKernel(const IntegerGemm<T> product, const detail::Numbering<3> tiles) {
  constexpr int side = Each * tileThreads;
  using Mover = SliceMover<T, side>;
  __shared__ __align__(16) typename Mover::Slice ofA[2], ofB[2];
  detail::awaitEarlierKernels();
  tiles.at(blockIdx.x, [&](long batch, long tileColumn, long tileRow) {
    const int x = threadIdx.x % tileThreads;
    const int y = threadIdx.x / tileThreads;
    Mover a(product.a, batch, tileRow * side);
    Mover b(product.b, batch, tileColumn * side);
    a.fetch(product.a, product.terms);
    b.fetch(product.b, product.terms);
    T totals[Each][Each] = {};
    int half = 0;
    for (long left = product.terms; left > 0; left -= sliceTerms, half ^= 1) {
      a.put(ofA[half]);
      b.put(ofB[half]);
      __syncthreads();
      a.fetch(product.a, left - sliceTerms);
      b.fetch(product.b, left - sliceTerms);
#pragma unroll
      for (int term = 0; term < sliceTerms; ++term)
#pragma unroll
        for (int column = 0; column < Each; ++column)
#pragma unroll
          for (int row = 0; row < Each; ++row)
            totals[column][row] +=
                ofA[half][term][placeInTile(x, row)] * ofB[half][term][placeInTile(y, column)];
    }
#pragma unroll
    for (int column = 0; column < Each; ++column)
#pragma unroll
      for (int row = 0; row < Each; ++row) {
        const long i = tileRow * side + placeInTile(x, row);
        const long j = tileColumn * side + placeInTile(y, column);
        if (i < product.a.count && j < product.b.count)
          product.store(batch, i, j, totals[column][row]);
      }
  });
}

template <class T, int Each> void launchTiles(Region &region, const Gemm &product) {
  const detail::Numbering<3> tiles(grid({{0, product.batch},
                                         {0, detail::ceilDiv(product.n, Each * tileThreads)},
                                         {0, detail::ceilDiv(product.m, Each * tileThreads)}}));
  detail::launch<tiledKernel<T, Each>>(region, IntegerGemm<T>::name,
                                       detail::inOneRow(tiles.points(), tileThreads * tileThreads),
                                       IntegerGemm<T>(product), tiles);
}

template <class T> void launchTiled(Region &region, const Gemm &product) {
  // Large tiles need half the shared-memory reads, if they fit in registers and fill the card.
  constexpr int large = sizeof(T) == 4 ? 2 * runLength : runLength;
  constexpr long side = large * tileThreads;
  if (product.m * product.n * product.batch >= side * side * region.multiprocessors() &&
      min(product.m, product.n) > side / 2)
    launchTiles<T, large>(region, product);
  else
    launchTiles<T, runLength>(region, product);
}

#else

template <class T> struct EachOutput : IntegerGemm<T> {
  void operator()(long batch, long column, long row) const {
    T total = 0;
    for (long term = 0; term < this->terms; ++term)
      total += this->a.at(batch, row, term) * this->b.at(batch, column, term);
    this->store(batch, row, column, total);
  }
};

template <class T> void launchTiled(Region &region, const Gemm &product) {
  map(region, EachOutput<T>{IntegerGemm<T>(product)},
      grid({{0, product.batch}, {0, product.n}, {0, product.m}}));
}

#endif

} // namespace looplift::contraction::kernels
