// The benchmarks as a CUDA programmer would write them.
#include "benchmarks.h"

#include <cublas_v2.h>

#include <cstdio>
#include <cstdlib>

namespace {

template <class Status> void check(Status status, int line = __builtin_LINE()) {
  if (status == Status{}) return;
  std::fprintf(stderr, "%s:%d: error %d\n", __FILE__, line, static_cast<int>(status));
  std::exit(EXIT_FAILURE);
}

cublasHandle_t handle() {
  static cublasHandle_t created = nullptr;
  if (!created) check(cublasCreate(&created));
  return created;
}

constexpr int blockSize = 256;
unsigned blocksFor(long count, int each = blockSize) { return (count + each - 1) / each; }
__device__ long threadIndex() { return static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x; }

__global__ void fillKernel(double *array, long count, int period) {
  if (const long i = threadIndex(); i < count) array[i] = i % period;
}

__global__ void triadKernel(long n, double *__restrict__ a, const double *__restrict__ b,
                            const double *__restrict__ c, double scale) {
  if (const long i = threadIndex(); i < n) a[i] = b[i] + scale * c[i];
}

__global__ void jacobiKernel(int n, double *__restrict__ next, const double *__restrict__ last) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
  next[i * n + j] = 0.25 * (last[(i - 1) * n + j] + last[(i + 1) * n + j] + last[i * n + j - 1] +
                            last[i * n + j + 1]);
}

} // namespace

double *allocate(long count) {
  double *array = nullptr;
  check(cudaMalloc(&array, count * sizeof(double)));
  return array;
}

void release(double *array, long) { check(cudaFree(array)); }

double element(const double *array, long index) {
  double value = 0;
  check(cudaMemcpy(&value, array + index, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

void fill(double *array, long count, int period) {
  fillKernel<<<blocksFor(count), blockSize>>>(array, count, period);
}

void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

void triad(long n, double *a, const double *b, const double *c, double scale) {
  triadKernel<<<blocksFor(n), blockSize>>>(n, a, b, c, scale);
}

double dot(long n, const double *a, const double *b) {
  double sum = 0;
  check(cublasDdot_64(handle(), n, a, 1, b, 1, &sum));
  return sum;
}

void jacobiStep(int n, double *next, const double *last) {
  const dim3 block(64, 4);
  jacobiKernel<<<dim3(blocksFor(n, block.x), blocksFor(n, block.y)), block>>>(n, next, last);
}

void gemm(int n, double *c, const double *a, const double *b) {
  const double one = 1, zero = 0;
  check(cublasDgemm(handle(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n));
}
