// The steps on cuBLAS, cuSOLVER, cuFFT and CUB. Plans and workspaces are made once. The host waits
// only for a number that it needs, or for the `info` that the CPU program tests.
#include "steps.h"

#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>

#include <cstdio>
#include <cstdlib>

namespace {

constexpr double one = 1, zero = 0;
constexpr auto plain = CUBLAS_OP_N;

template <class Status> void check(Status status, int line = __builtin_LINE()) {
  if (status == Status{}) return;
  std::fprintf(stderr, "%s:%d: error %d\n", __FILE__, line, static_cast<int>(status));
  std::exit(EXIT_FAILURE);
}

template <class T> T *allocate(size_t count) {
  T *array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  return array;
}

double *upload(const Numbers &numbers) {
  double *array = allocate<double>(numbers.size());
  check(cudaMemcpy(array, numbers.data(), numbers.size() * sizeof(double), cudaMemcpyDefault));
  return array;
}

template <class T> std::vector<T> download(const T *array, size_t count) {
  std::vector<T> values(count);
  check(cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDefault));
  return values;
}

cublasHandle_t makeBlas() {
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  return blas;
}

template <class Body> __global__ void each(int columns, Body body) {
  if (const int column = blockIdx.x * blockDim.x + threadIdx.x; column < columns)
    body(static_cast<int>(blockIdx.y), column);
}

template <class Body> void launch(int rows, int columns, Body body) {
  constexpr int threads = 256;
  each<<<dim3((columns + threads - 1) / threads, rows), threads>>>(columns, body);
}

} // namespace

void finish() { check(cudaDeviceSynchronize()); }

Simulation network(int n, Numbers hostWeights, Numbers hostSignals) {
  double *weights = upload(hostWeights), *signals = upload(hostSignals);
  double *inputs = upload(hostSignals), *ones = upload(Numbers(networkBatch, 1));
  double *mean = allocate<double>(n);
  const cublasHandle_t blas = makeBlas();
  const std::function<void()> step = [=] {
    const double share = 1.0 / n, rate = 8;
    check(cublasDgemm(blas, plain, plain, n, networkBatch, n, &share, weights, n, signals, n, &zero,
                      inputs, n));
    launch(1, n * networkBatch,
           [=] __device__(int, int i) { signals[i] = tanh(inputs[i] + signals[i] / 2); });
    check(cublasDgemv(blas, plain, n, networkBatch, &one, signals, n, ones, 1, &zero, mean, 1));
    double norm = 0;
    check(cublasDnrm2(blas, n, mean, 1, &norm));
    const double scale = 1 / norm;
    check(cublasDscal(blas, n, &scale, mean, 1));
    check(cublasDger(blas, n, n, &rate, mean, 1, mean, 1, weights, n));
  };
  return {step, [=] { return download(mean, n); }};
}

Simulation newton(int n, Numbers hostCoupling) {
  double *coupling = upload(hostCoupling), *matrix = upload(hostCoupling);
  double *u = upload(Numbers(n)), *change = allocate<double>(n);
  int *pivots = allocate<int>(n), *info = allocate<int>(2);
  const cublasHandle_t blas = makeBlas();
  constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  cusolverDnHandle_t solver = nullptr;
  int forLu = 0, forCholesky = 0;
  check(cusolverDnCreate(&solver));
  check(cusolverDnDgetrf_bufferSize(solver, n, n, matrix, n, &forLu));
  check(cusolverDnDpotrf_bufferSize(solver, lower, n, matrix, n, &forCholesky));
  double *work = allocate<double>(std::max(forLu, forCholesky));
  const std::function<void()> step = [=] {
    const double share = 1.0 / n;
    check(cublasDgemv(blas, plain, n, n, &share, coupling, n, u, 1, &zero, change, 1));
    launch(1, n,
           [=] __device__(int, int i) { change[i] = 1 - change[i] - u[i] - u[i] * u[i] * u[i]; });
    launch(n, n, [=] __device__(int j, int i) {
      matrix[j * n + i] = coupling[j * n + i] / n + (i == j ? 1 + 3 * u[i] * u[i] : 0);
    });
    check(cusolverDnDgetrf(solver, n, n, matrix, n, work, pivots, info));
    check(cusolverDnDgetrs(solver, plain, n, 1, matrix, n, pivots, change, n, info + 1));
    check(download(info, 1)[0]);
    check(cublasDaxpy(blas, n, &one, change, 1, u, 1));
    launch(n, n, [=] __device__(int j, int i) {
      matrix[j * n + i] = i == j ? 1.5 : 0.1 / ((i - j) * (i - j));
    });
    check(cusolverDnDpotrf(solver, lower, n, matrix, n, work, forCholesky, info));
    check(cusolverDnDpotrs(solver, lower, n, 1, matrix, n, u, n, info + 1));
    check(download(info, 1)[0]);
  };
  return {step, [=] { return download(u, n); }};
}

Simulation phases(int n, Numbers hostField) {
  const int half = n / 2 + 1;
  double *field = upload(hostField);
  double2 *modes = allocate<double2>(n * half);
  cufftHandle forward = 0, back = 0;
  check(cufftPlan2d(&forward, n, n, CUFFT_D2Z));
  check(cufftPlan2d(&back, n, n, CUFFT_Z2D));
  const std::function<void()> step = [=] {
    launch(1, n * n / 2, [=] __device__(int, int i) {
      double2 &pair = reinterpret_cast<double2 *>(field)[i];
      const auto [x, y] = pair;
      pair = {x + 0.01 * x * (1 - x * x), y + 0.01 * y * (1 - y * y)};
    });
    check(cufftExecD2Z(forward, field, modes));
    launch(n, half, [=] __device__(int i, int j) {
      const double k = min(i, n - i);
      const double factor = 1 / (n * n * (1 + (k * k + j * j) / (n * n)));
      const double2 mode = modes[i * half + j];
      modes[i * half + j] = {mode.x * factor, mode.y * factor};
    });
    check(cufftExecZ2D(back, modes, field));
  };
  return {step, [=] { return download(field, n * n); }};
}

Simulation particles(Numbers hostPlaces) {
  const int n = static_cast<int>(hostPlaces.size());
  double *places = upload(hostPlaces), *sums = allocate<double>(n);
  const cublasHandle_t blas = makeBlas();
  size_t forSort = 0, forScan = 0;
  cub::DoubleBuffer<double> measured(places, sums);
  check(cub::DeviceRadixSort::SortKeys(nullptr, forSort, measured, n));
  check(cub::DeviceScan::InclusiveSum(nullptr, forScan, places, sums, n));
  char *work = allocate<char>(std::max(forSort, forScan));
  const std::function<void()> step = [=] {
    size_t bytes = std::max(forSort, forScan);
    cub::DoubleBuffer<double> keys(places, sums);
    check(cub::DeviceRadixSort::SortKeys(work, bytes, keys, n));
    const double *sorted = keys.Current();
    double *scanned = keys.Alternate();
    check(cub::DeviceScan::InclusiveSum(work, bytes, sorted, scanned, n));
    launch(1, n,
           [=] __device__(int, int i) { places[i] = 0.1 * scanned[i] / (i + 1) - sorted[i]; });
    double squares = 0;
    check(cublasDdot(blas, n, places, 1, places, 1, &squares));
    const double scale = std::sqrt(n / squares);
    check(cublasDscal(blas, n, &scale, places, 1));
  };
  return {step, [=] { return download(places, n); }};
}
