// One benchmark, and what each peer provides to run it.
#pragma once

#include <cstddef>

enum class Loop {
  Blank,
  Map,
  Triad,
  ThreeMaps,
  Dot,
  Reductions,
  RowSums,
  ColumnSums,
  Transpose,
  Stencil2,
  Stencil3,
  Softmax,
  Scan,
  Jacobi,
  AdiRows,
  AdiColumns,
  Seidel,
  Gemm
};

/// What Blank writes: no right result, and the fixed edge of Jacobi's grids.
constexpr double untouched = 99.5;
/// Elements past the end of an output, which must stay untouched.
constexpr long margin = 64;
/// Of Jacobi and Seidel. It must be even.
constexpr int sweeps = 10;
/// Added to `b`, it makes the ADI systems diagonally dominant.
constexpr int diagonal = 12;

/// A loop reads `a` and `b`, writes `c`, and may use `work`. Stencil3's grid is `columns` cubed.
struct Job {
  Loop loop;
  bool isFloat;
  long rows, columns;
  void *a, *b, *c, *work;

  long inputs() const { return rows * columns; }
  long outputs() const {
    if (loop == Loop::Dot || loop == Loop::Reductions) return 0;
    return loop == Loop::RowSums ? rows : loop == Loop::ColumnSums ? columns : inputs();
  }
};

/// The results that a loop returns to the host.
struct Scalars {
  double sum = 0, least = 0, most = 0;
};

/// Starts the loop. In loops.cpp and by_hand.cu.
Scalars call(const Job &job);

/// The memory that the loops work in. In the memory_* files.
namespace memory {
/// Returns the array that stands for `host` in a job.
void *attach(void *host, std::size_t bytes);
void detach(void *array);
void upload(void *array, const void *host, std::size_t bytes);
void download(void *host, const void *array, std::size_t bytes);
/// Returns once the device is idle.
void finish();
} // namespace memory
