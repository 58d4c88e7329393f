// The products as calls of cuBLAS and cuSPARSE, or with one element a thread where they have none.
// Whatever can be prepared is prepared once.
#include "products.h"

#include <cublas_v2.h>
#include <cusparse.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

namespace {

constexpr double one = 1, zero = 0;
constexpr auto plain = CUBLAS_OP_N, transposed = CUBLAS_OP_T;
// To a column-major library, the lower triangle of a row-major matrix is the upper.
constexpr auto triangle = CUBLAS_FILL_MODE_UPPER;
constexpr auto asStored = CUSPARSE_OPERATION_NON_TRANSPOSE;

template <class Status> void check(Status status, int line = __builtin_LINE()) {
  if (status == Status{}) return;
  std::fprintf(stderr, "%s:%d: error %d\n", __FILE__, line, static_cast<int>(status));
  std::exit(EXIT_FAILURE);
}

cublasHandle_t blas() {
  static cublasHandle_t created = nullptr;
  if (created) return created;
  check(cublasCreate(&created));
  if (const char *tf32 = std::getenv("LOOPLIFT_TF32"); tf32 && *tf32 == '1')
    check(cublasSetMathMode(created, CUBLAS_TF32_TENSOR_OP_MATH));
  return created;
}

cusparseHandle_t sparse() {
  static cusparseHandle_t created = nullptr;
  if (!created) check(cusparseCreate(&created));
  return created;
}

void *allocate(size_t bytes) {
  void *array = nullptr;
  check(cudaMalloc(&array, bytes + 1));
  return array;
}

template <class T> T *onDevice(const std::vector<T> &host) {
  void *array = allocate(host.size() * sizeof(T));
  check(cudaMemcpy(array, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return static_cast<T *>(array);
}

template <class Body> __global__ void squareKernel(int n, Body body) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && j < n) body(i, j);
}

template <class Body> void eachElement(int n, Body body) {
  squareKernel<<<dim3((n + 31) / 32, (n + 7) / 8), dim3(32, 8)>>>(n, body);
}

void matrixVector(bool transposes, int m, int n, double alpha, const double *a, const double *x,
                  double beta, double *y) {
  check(
      cublasDgemv(blas(), transposes ? plain : transposed, n, m, &alpha, a, n, x, 1, &beta, y, 1));
}

/// Sparse calls with their descriptors and buffers, until an array is released.
std::map<int, std::function<void()>> preparedCalls;

template <class Prepare> void runPrepared(Prepare prepare, int line = __builtin_LINE()) {
  std::function<void()> &call = preparedCalls[line];
  if (!call) call = prepare();
  call();
}

cusparseSpMatDescr_t csr(const Sparse &a, double *values, bool wide = false) {
  cusparseSpMatDescr_t matrix = nullptr;
  const auto index = wide ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
  check(cusparseCreateCsr(&matrix, a.rows, a.rows, a.entries,
                          wide ? static_cast<void *>(a.wideStart) : a.start,
                          wide ? static_cast<void *>(a.wideColumn) : a.column, values, index, index,
                          CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  return matrix;
}

cusparseSpMatDescr_t coo(const Sparse &a) {
  cusparseSpMatDescr_t matrix = nullptr;
  check(cusparseCreateCoo(&matrix, a.rows, a.rows, a.entries, a.row, a.column, a.value,
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  return matrix;
}

cusparseDnMatDescr_t dense(int rows, int width, const double *data) {
  cusparseDnMatDescr_t matrix = nullptr;
  check(cusparseCreateDnMat(&matrix, rows, width, width, const_cast<double *>(data), CUDA_R_64F,
                            CUSPARSE_ORDER_ROW));
  return matrix;
}

/// Sizes the buffer, preprocesses, and returns the call.
template <class Size, class Call, class... Arguments>
std::function<void()> prepared(Size size, Call preprocess, Call call, Arguments... arguments) {
  size_t bytes = 0;
  check(size(sparse(), arguments..., &bytes));
  void *buffer = allocate(bytes);
  check(preprocess(sparse(), arguments..., buffer));
  return [=] { check(call(sparse(), arguments..., buffer)); };
}

std::function<void()> timesVector(cusparseSpMatDescr_t a, int rows, const double *x,
                                  const double *beta, double *y) {
  cusparseDnVecDescr_t in = nullptr, out = nullptr;
  check(cusparseCreateDnVec(&in, rows, const_cast<double *>(x), CUDA_R_64F));
  check(cusparseCreateDnVec(&out, rows, y, CUDA_R_64F));
  return prepared(cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV, asStored, &one, a,
                  in, beta, out, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT);
}

std::function<void()> timesMatrix(cusparseSpMatDescr_t a, int rows, int width, const double *x,
                                  double *y, cusparseSpMMAlg_t algorithm) {
  return prepared(cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM, asStored,
                  asStored, &one, a, dense(rows, width, x), &one, dense(rows, width, y), CUDA_R_64F,
                  algorithm);
}

/// The arguments of a grouped gemm, with a group for each shape.
struct Groups {
  Groups(int count, const Block *blocks, double *c, const double *a, const double *b) {
    std::map<std::tuple<int, int, int>, std::vector<Block>> byShape;
    for (int p = 0; p < count; ++p)
      byShape[{blocks[p].m, blocks[p].n, blocks[p].k}].push_back(blocks[p]);
    std::vector<const double *> ofA, ofB;
    std::vector<double *> ofC;
    for (const auto &[shape, members] : byShape) {
      m.push_back(members[0].m);
      n.push_back(members[0].n);
      k.push_back(members[0].k);
      sizes.push_back(static_cast<int>(members.size()));
      for (const Block &block : members) {
        ofA.push_back(a + block.a);
        ofB.push_back(b + block.b);
        ofC.push_back(c + block.c);
      }
    }
    operations.resize(sizes.size(), plain);
    ones.resize(sizes.size(), 1);
    left = onDevice(ofA), right = onDevice(ofB), out = onDevice(ofC);
  }

  std::vector<int> m, n, k, sizes;
  std::vector<cublasOperation_t> operations;
  std::vector<double> ones;
  const double **left, **right;
  double **out;
};

} // namespace

void *adopt(void *array, long bytes) {
  void *copy = allocate(bytes);
  check(cudaMemcpy(copy, array, bytes, cudaMemcpyHostToDevice));
  std::free(array);
  return copy;
}

void release(void *array) {
  preparedCalls.clear();
  check(cudaFree(array));
}

void fetch(void *value, const void *array, long offset, long bytes) {
  check(cudaMemcpy(value, static_cast<const char *>(array) + offset, bytes, cudaMemcpyDefault));
}

void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

void gemm(int n, double *c, const double *a, const double *b, double alpha, double beta) {
  check(cublasDgemm(blas(), plain, plain, n, n, n, &alpha, b, n, a, n, &beta, c, n));
}

void linearLayer(int n, float *c, const float *a, const float *b, const float *bias) {
  const float unit = 1;
  eachElement(n, [=] __device__(int i, int j) { c[i * n + j] = bias[j]; });
  check(cublasSgemm(blas(), transposed, plain, n, n, n, &unit, b, n, a, n, &unit, c, n));
}

void halfGemm(int n, float *c, const void *a, const void *b) {
  const float alpha = 1, beta = 0;
  check(cublasGemmEx(blas(), plain, plain, n, n, n, &alpha, b, CUDA_R_16F, n, a, CUDA_R_16F, n,
                     &beta, c, CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

void bfloatGemm(int n, float *c, const void *a, const void *b) {
  const float unit = 1;
  check(cublasGemmEx(blas(), plain, plain, n, n, n, &unit, b, CUDA_R_16BF, n, a, CUDA_R_16BF, n,
                     &unit, c, CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

void complexGemm(int n, void *c, const void *a, const void *b) {
  const cuDoubleComplex alpha{1, 0}, beta{0, 0};
  check(cublasZgemm(blas(), plain, plain, n, n, n, &alpha, static_cast<const double2 *>(b), n,
                    static_cast<const double2 *>(a), n, &beta, static_cast<double2 *>(c), n));
}

void complexScaled(int n, void *c, const void *a, const void *b, double real, double imaginary) {
  const cuDoubleComplex alpha{real, imaginary}, beta{1, 0};
  check(cublasZgemm(blas(), plain, plain, n, n, n, &alpha, static_cast<const double2 *>(b), n,
                    static_cast<const double2 *>(a), n, &beta, static_cast<double2 *>(c), n));
}

void batched(int count, int n, double *c, const double *a, const double *b) {
  check(cublasDgemmStridedBatched(blas(), plain, plain, n, n, n, &one, b, n, n * n, a, n, n * n,
                                  &one, c, n, n * n, count));
}

void picked(int count, int n, double *c, const double *a, const double *b, const int *pick) {
  static const Groups group = [&] {
    std::vector<Block> blocks;
    for (long p = 0; p < count; ++p)
      blocks.push_back({p * n * n, pick[p] * n * n, p * n * n, n, n, n});
    return Groups(count, blocks.data(), c, a, b);
  }();
  check(cublasDgemmBatched(blas(), plain, plain, n, n, n, &one, group.right, n, group.left, n, &one,
                           group.out, n, count));
}

void blockList(int count, const Block *blocks, double *c, const double *a, const double *b) {
  static const Groups g(count, blocks, c, a, b);
  check(cublasDgemmGroupedBatched(blas(), g.operations.data(), g.operations.data(), g.n.data(),
                                  g.m.data(), g.k.data(), g.ones.data(), g.right, g.n.data(),
                                  g.left, g.k.data(), g.ones.data(), g.out, g.n.data(),
                                  static_cast<int>(g.sizes.size()), g.sizes.data()));
}

void tensor(int n, double *c, const double *a, const double *b) {
  const int m = n * n;
  check(cublasDgemm(blas(), plain, transposed, m, m, m, &one, b, m, a, m, &one, c, m));
}

void syrk(int n, double *c, const double *a, double alpha, double beta) {
  check(cublasDsyrk(blas(), triangle, transposed, n, n, &alpha, a, n, &beta, c, n));
}

void syr2k(int n, double *c, const double *a, const double *b, double alpha, double beta) {
  check(cublasDsyr2k(blas(), triangle, transposed, n, n, &alpha, a, n, b, n, &beta, c, n));
}

void symm(int n, double *c, const double *a, const double *b, double alpha, double beta) {
  check(cublasDsymm(blas(), CUBLAS_SIDE_RIGHT, triangle, n, n, &alpha, a, n, b, n, &beta, c, n));
}

void trmm(int n, double *c, const double *a, const double *b) {
  check(cublasDtrmm(blas(), CUBLAS_SIDE_RIGHT, triangle, plain, CUBLAS_DIAG_NON_UNIT, n, n, &one, a,
                    n, b, n, c, n));
}

void trmmInPlace(int n, double *b, const double *a, double alpha) {
  check(cublasDtrmm(blas(), CUBLAS_SIDE_RIGHT, triangle, transposed, CUBLAS_DIAG_UNIT, n, n, &alpha,
                    a, n, b, n, b, n));
}

void trsm(int n, double *x, const double *a, const double *b) {
  check(cudaMemcpyAsync(x, b, sizeof(double) * n * n, cudaMemcpyDeviceToDevice));
  check(cublasDtrsm(blas(), CUBLAS_SIDE_RIGHT, triangle, plain, CUBLAS_DIAG_NON_UNIT, n, n, &one, a,
                    n, x, n));
}

void trsv(int n, double *x, const double *a, const double *b) {
  check(cudaMemcpyAsync(x, b, sizeof(double) * n, cudaMemcpyDeviceToDevice));
  check(cublasDtrsv(blas(), triangle, transposed, CUBLAS_DIAG_NON_UNIT, n, a, n, x, 1));
}

void gemv(int m, int n, double *y, const double *a, const double *x) {
  matrixVector(false, m, n, 1, a, x, 1, y);
}

void gemvTransposed(int m, int n, double *y, const double *a, const double *x) {
  matrixVector(true, m, n, 1, a, x, 1, y);
}

void ger(int n, double *a, const double *x, const double *y) {
  check(cublasDger(blas(), n, n, &one, y, 1, x, 1, a, n));
}

void dot(long n, double *sum, const double *x, const double *y) {
  static auto *const term = static_cast<double *>(allocate(sizeof(double)));
  check(cublasSetPointerMode(blas(), CUBLAS_POINTER_MODE_DEVICE));
  check(cublasDdot_64(blas(), n, x, 1, y, 1, term));
  check(cublasSetPointerMode(blas(), CUBLAS_POINTER_MODE_HOST));
  axpy(1, sum, term, 1);
}

void axpy(long n, double *y, const double *x, double alpha) {
  check(cublasDaxpy_64(blas(), n, &alpha, x, 1, y, 1));
}

void normalProduct(int m, int n, double *y, double *t, const double *a, const double *x) {
  bothWays(m, n, t, y, a, x, t);
}

void bothWays(int m, int n, double *y, double *z, const double *a, const double *x,
              const double *w) {
  matrixVector(false, m, n, 1, a, x, 0, y);
  matrixVector(true, m, n, 1, a, w, 0, z);
}

void twoMatrices(int n, double *y, const double *a, const double *b, const double *x, double alpha,
                 double beta) {
  matrixVector(false, n, n, alpha, a, x, 0, y);
  matrixVector(false, n, n, beta, b, x, 1, y);
}

void integerGemm(int n, int *c, const int *a, const int *b) {
  eachElement(n, [=] __device__(int i, int j) {
    int sum = 0;
    for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
  });
}

void minPlus(int n, float *c, const float *a, const float *b) {
  eachElement(n, [=] __device__(int i, int j) {
    float least = c[i * n + j];
    for (int k = 0; k < n; ++k) least = fminf(least, a[i * n + k] + b[k * n + j]);
    c[i * n + j] = least;
  });
}

void csrVector(const Sparse *a, double *y, const double *x) {
  runPrepared([&] { return timesVector(csr(*a, a->value), a->rows, x, &zero, y); });
}

void wideCsrVector(const Sparse *a, double *y, const double *x) {
  runPrepared([&] { return timesVector(csr(*a, a->value, true), a->rows, x, &zero, y); });
}

void cooVector(const Sparse *a, double *y, const double *x) {
  runPrepared([&] { return timesVector(coo(*a), a->rows, x, &one, y); });
}

void csrMatrix(const Sparse *a, int width, double *y, const double *x) {
  runPrepared(
      [&] { return timesMatrix(csr(*a, a->value), a->rows, width, x, y, CUSPARSE_SPMM_CSR_ALG2); });
}

void cooMatrix(const Sparse *a, int width, double *y, const double *x) {
  runPrepared([&] { return timesMatrix(coo(*a), a->rows, width, x, y, CUSPARSE_SPMM_COO_ALG4); });
}

void sampled(const Sparse *a, int width, double *out, const double *x, const double *y) {
  runPrepared([&] {
    return prepared(cusparseSDDMM_bufferSize, cusparseSDDMM_preprocess, cusparseSDDMM, asStored,
                    CUSPARSE_OPERATION_TRANSPOSE, &one, dense(a->rows, width, x),
                    dense(a->rows, width, y), &zero, csr(*a, out), CUDA_R_64F,
                    CUSPARSE_SDDMM_ALG_DEFAULT);
  });
}
