// The loops that CUB or cuBLAS has a routine for.
#pragma once

#include "common.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cublas_v2.h>

#include <cmath>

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

template <class T> struct Summary {
  T sum, least, most;
};

template <class T> struct Summarise {
  __host__ __device__ Summary<T> operator()(T x) const { return {x, x, x}; }
  __host__ __device__ Summary<T> operator()(Summary<T> x, Summary<T> y) const {
    return {x.sum + y.sum, fmin(x.least, y.least), fmax(x.most, y.most)};
  }
};

template <class T> Scalars reductions(long n, const T *a) {
  // The kernel writes straight to the host, which saves a copy.
  static Summary<T> *result = nullptr;
  if (!result) check(cudaMallocHost(&result, sizeof *result));
  std::size_t bytes = 0;
  const auto reduce = [&](void *storage) {
    check(cub::DeviceReduce::TransformReduce(storage, bytes, a, result, static_cast<int>(n),
                                             Summarise<T>{}, Summarise<T>{},
                                             Summary<T>{0, INFINITY, -INFINITY}));
  };
  reduce(nullptr);
  reduce(scratch(bytes));
  memory::finish();
  return {result->sum, result->least, result->most};
}

template <class T> void scan(long n, const T *a, T *c) {
  std::size_t bytes = 0;
  check(cub::DeviceScan::InclusiveSum(nullptr, bytes, a, c, static_cast<int>(n)));
  check(cub::DeviceScan::InclusiveSum(scratch(bytes), bytes, a, c, static_cast<int>(n)));
}
