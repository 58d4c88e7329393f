// Calls the loop that a job names. Include it after the loops.
#pragma once

#include "job.h"

template <class T> Scalars dispatch(const Job &job) {
  const long rows = job.rows, columns = job.columns, n = job.inputs();
  const T *a = static_cast<T *>(job.a), *b = static_cast<T *>(job.b);
  T *c = static_cast<T *>(job.c), *work = static_cast<T *>(job.work);
  switch (job.loop) {
  case Loop::Blank: blank(n, c); break;
  case Loop::Map: map(n, a, c); break;
  case Loop::Triad: triad(n, a, b, c); break;
  case Loop::ThreeMaps: threeMaps(n, a, b, c); break;
  case Loop::Dot: return {dot(n, a, b)};
  case Loop::Reductions: return reductions(n, a);
  case Loop::RowSums: rowSums(rows, columns, a, c); break;
  case Loop::ColumnSums: columnSums(rows, columns, a, c); break;
  case Loop::Transpose: transpose(rows, columns, a, c); break;
  case Loop::Stencil2: stencil2(rows, columns, a, c); break;
  case Loop::Stencil3: stencil3(columns, a, c); break;
  case Loop::Softmax: softmax(rows, columns, b, c); break;
  case Loop::Scan: scan(n, a, c); break;
  case Loop::Jacobi:
    for (int sweep = 0; sweep < sweeps; sweep += 2) {
      stencil2(rows, columns, sweep == 0 ? a : c, work);
      stencil2(rows, columns, work, c);
    }
    break;
  case Loop::AdiRows: adiRows(rows, columns, a, b, c, work); break;
  case Loop::AdiColumns: adiColumns(rows, columns, a, b, c, work); break;
  case Loop::Seidel: seidel(rows, columns, a, c); break;
  case Loop::Gemm: gemm(columns, a, b, c); break;
  }
  return {};
}
