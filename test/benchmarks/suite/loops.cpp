// The benchmarks as people write them, for looplift, OpenMP and OpenACC.
#include "job.h"

#include <algorithm>
#include <cmath>

// Only GCC's offload sees these, so that they give looplift no hints.
#ifdef _OPENACC
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define ACC(...) PRAGMA(acc __VA_ARGS__)
#else
#define ACC(...)
#endif

template <class T> void blank(long n, T *c) {
  ACC(parallel loop deviceptr(c))
#pragma omp parallel for
  for (long i = 0; i < n; i++) c[i] = untouched;
}

template <class T> void map(long n, const T *a, T *c) {
  ACC(parallel loop deviceptr(a, c))
#pragma omp parallel for
  for (long i = 0; i < n; i++) c[i] = 3 * a[i] + 1;
}

template <class T> void triad(long n, const T *a, const T *b, T *c) {
  ACC(parallel loop deviceptr(a, b, c))
#pragma omp parallel for
  for (long i = 0; i < n; i++) c[i] = a[i] + 3 * b[i];
}

template <class T> void threeMaps(long n, const T *a, const T *b, T *c) {
  ACC(parallel loop deviceptr(a, b, c))
#pragma omp parallel for
  for (long i = 0; i < n; i++) c[i] = a[i] + 2 * b[i];
  ACC(parallel loop deviceptr(c))
#pragma omp parallel for
  for (long i = 0; i < n; i++) c[i] = c[i] * c[i];
  ACC(parallel loop deviceptr(a, c))
#pragma omp parallel for
  for (long i = 0; i < n; i++) c[i] -= a[i];
}

template <class T> T dot(long n, const T *a, const T *b) {
  T sum = 0;
  ACC(parallel loop gang worker vector deviceptr(a, b) reduction(+ : sum))
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

template <class T> Scalars reductions(long n, const T *a) {
  T sum = 0, least = INFINITY, most = -INFINITY;
  ACC(parallel loop gang worker vector deviceptr(a)
      reduction(+ : sum) reduction(min : least) reduction(max : most))
#pragma omp parallel for reduction(+ : sum) reduction(min : least) reduction(max : most)
  for (long i = 0; i < n; i++) {
    sum += a[i];
    least = std::min(least, a[i]);
    most = std::max(most, a[i]);
  }
  return {sum, least, most};
}

template <class T> void rowSums(long rows, long columns, const T *a, T *c) {
  ACC(parallel loop deviceptr(a, c))
#pragma omp parallel for
  for (long i = 0; i < rows; i++) {
    T sum = 0;
    ACC(loop reduction(+ : sum))
    for (long j = 0; j < columns; j++) sum += a[i * columns + j];
    c[i] = sum;
  }
}

template <class T> void columnSums(long rows, long columns, const T *a, T *c) {
  ACC(parallel loop deviceptr(a, c))
#pragma omp parallel for
  for (long j = 0; j < columns; j++) {
    T sum = 0;
    ACC(loop reduction(+ : sum))
    for (long i = 0; i < rows; i++) sum += a[i * columns + j];
    c[j] = sum;
  }
}

template <class T> void transpose(long rows, long columns, const T *a, T *c) {
  ACC(parallel loop deviceptr(a, c))
#pragma omp parallel for
  for (long i = 0; i < rows; i++)
    ACC(loop)
    for (long j = 0; j < columns; j++) c[j * rows + i] = a[i * columns + j];
}

template <class T> void stencil2(long rows, long n, const T *a, T *c) {
  ACC(parallel loop gang deviceptr(a, c))
#pragma omp parallel for
  for (long i = 1; i < rows - 1; i++)
    ACC(loop vector)
    for (long j = 1; j < n - 1; j++)
      c[i * n + j] = T(0.25) * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] +
                                a[i * n + j + 1]);
}

template <class T> void stencil3(long n, const T *a, T *c) {
  ACC(parallel loop deviceptr(a, c))
#pragma omp parallel for
  for (long i = 1; i < n - 1; i++)
    ACC(loop)
    for (long j = 1; j < n - 1; j++)
      ACC(loop)
      for (long k = 1; k < n - 1; k++) {
        const long at = (i * n + j) * n + k;
        c[at] = a[at - n * n] + a[at + n * n] + a[at - n] + a[at + n] + a[at - 1] + a[at + 1];
      }
}

template <class T> void softmax(long rows, long n, const T *b, T *c) {
  ACC(parallel loop deviceptr(b, c))
#pragma omp parallel for
  for (long i = 0; i < rows; i++) {
    T most = b[i * n], sum = 0;
    ACC(loop reduction(max : most))
    for (long j = 0; j < n; j++) most = std::max(most, b[i * n + j]);
    ACC(loop reduction(+ : sum))
    for (long j = 0; j < n; j++) sum += std::exp(b[i * n + j] - most);
    ACC(loop)
    for (long j = 0; j < n; j++) c[i * n + j] = std::exp(b[i * n + j] - most) / sum;
  }
}

template <class T> void scan(long n, const T *a, T *c) {
  T sum = 0;
#pragma looplift
  for (long i = 0; i < n; i++) c[i] = sum += a[i];
}

// The two halves of an ADI step: along each line, solve -c[k-1] + (diagonal + b[k]) c[k] - c[k+1]
// = a[k] by the Thomas algorithm.
template <class T> void adiRows(long rows, long n, const T *a, const T *b, T *c, T *p) {
  ACC(parallel loop gang vector deviceptr(a, b, c, p))
#pragma omp parallel for
  for (long i = 0; i < rows; i++) {
    p[i * n] = 1 / (diagonal + b[i * n]);
    c[i * n] = a[i * n] * p[i * n];
    for (long j = 1; j < n; j++) {
      p[i * n + j] = 1 / (diagonal + b[i * n + j] - p[i * n + j - 1]);
      c[i * n + j] = (a[i * n + j] + c[i * n + j - 1]) * p[i * n + j];
    }
    for (long j = n - 2; j >= 0; j--) c[i * n + j] += p[i * n + j] * c[i * n + j + 1];
  }
}

template <class T> void adiColumns(long rows, long n, const T *a, const T *b, T *c, T *p) {
  ACC(parallel loop gang vector deviceptr(a, b, c, p))
#pragma omp parallel for
  for (long j = 0; j < n; j++) {
    p[j] = 1 / (diagonal + b[j]);
    c[j] = a[j] * p[j];
    for (long i = 1; i < rows; i++) {
      p[i * n + j] = 1 / (diagonal + b[i * n + j] - p[(i - 1) * n + j]);
      c[i * n + j] = (a[i * n + j] + c[(i - 1) * n + j]) * p[i * n + j];
    }
    for (long i = rows - 2; i >= 0; i--) c[i * n + j] += p[i * n + j] * c[(i + 1) * n + j];
  }
}

template <class T> void seidel(long rows, long n, const T *a, T *c) {
#pragma omp parallel for
  for (long i = 0; i < rows * n; i++) c[i] = a[i];
#pragma looplift
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (long i = 1; i < rows - 1; i++)
      for (long j = 1; j < n - 1; j++)
        c[i * n + j] = T(0.25) * (c[(i - 1) * n + j] + c[(i + 1) * n + j] + c[i * n + j - 1] +
                                  c[i * n + j + 1]);
}

template <class T> void gemm(long n, const T *a, const T *b, T *c) {
  ACC(parallel loop collapse(2) deviceptr(a, b, c))
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      T sum = 0;
      for (long k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

#include "dispatch.h"

Scalars call(const Job &job) { return job.isFloat ? dispatch<float>(job) : dispatch<double>(job); }
