// The loops that CUB has a routine for. They compile slowly, so beside the others.
#include "libraries.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <cmath>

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

template Scalars reductions(long, const float *);
template Scalars reductions(long, const double *);
template void scan(long, const float *, float *);
template void scan(long, const double *, double *);
