// The loops that CUB or cuBLAS has a routine for.
#pragma once

#include "common.cuh"

#include <cublas_v2.h>

inline cublasHandle_t blas() {
  static cublasHandle_t handle = nullptr;
  if (!handle) check(cublasCreate(&handle));
  return handle;
}

template <class T> T dot(long n, const T *a, const T *b) {
  T sum = 0;
  if constexpr (sizeof(T) == sizeof(float))
    check(cublasSdot(blas(), n, a, 1, b, 1, &sum));
  else
    check(cublasDdot(blas(), n, a, 1, b, 1, &sum));
  return sum;
}

template <class T> void gemm(long n, const T *a, const T *b, T *c) {
  const T one = 1, zero = 0;
  const auto with = [&](auto routine) {
    check(routine(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n));
  };
  if constexpr (sizeof(T) == sizeof(float))
    with(cublasSgemm);
  else
    with(cublasDgemm);
}

// In cub.cu.
template <class T> Scalars reductions(long n, const T *a);
template <class T> void scan(long n, const T *a, T *c);
