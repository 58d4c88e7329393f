// The products that are timed. Each of loops.c and by_hand.cu defines them all. Matrices are square
// and row-major unless their sizes say otherwise, and triangles are the lower ones.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// Takes over an array from malloc, and returns one that the products can use.
void *adopt(void *array, long bytes);
void release(void *array);
void fetch(void *value, const void *array, long offset, long bytes);
/// Returns once the device is idle.
void finish(void);

/// The offsets and sizes of one product of blocks.
struct Block {
  long a, b, c;
  int m, n, k;
};

/// A sparse matrix, with both its compressed and its listed rows, in both widths.
struct Sparse {
  int rows, entries;
  int *start, *row, *column;
  long *wideStart, *wideColumn;
  double *value;
};

void gemm(int n, double *c, const double *a, const double *b, double alpha, double beta);
void linearLayer(int n, float *c, const float *a, const float *b, const float *bias);
void halfGemm(int n, float *c, const void *a, const void *b);
/// Only with -DWITH_BFLOAT16, since GCC before 13 has no such type.
void bfloatGemm(int n, float *c, const void *a, const void *b);
void complexGemm(int n, void *c, const void *a, const void *b);
/// c += alpha a b, with the parts of alpha.
void complexScaled(int n, void *c, const void *a, const void *b, double real, double imaginary);
void batched(int count, int n, double *c, const double *a, const double *b);
/// `pick` and `blocks` are on the host.
void picked(int count, int n, double *c, const double *a, const double *b, const int *pick);
void blockList(int count, const struct Block *blocks, double *c, const double *a, const double *b);
void tensor(int n, double *c, const double *a, const double *b);
void syrk(int n, double *c, const double *a, double alpha, double beta);
void syr2k(int n, double *c, const double *a, const double *b, double alpha, double beta);
void symm(int n, double *c, const double *a, const double *b, double alpha, double beta);
void trmm(int n, double *c, const double *a, const double *b);
void trmmInPlace(int n, double *b, const double *a, double alpha);
void trsm(int n, double *x, const double *a, const double *b);
void trsv(int n, double *x, const double *a, const double *b);

void gemv(int m, int n, double *y, const double *a, const double *x);
void gemvTransposed(int m, int n, double *y, const double *a, const double *x);
void ger(int n, double *a, const double *x, const double *y);
void dot(long n, double *sum, const double *x, const double *y);
void axpy(long n, double *y, const double *x, double alpha);
/// y = a' (a x), with t for a x.
void normalProduct(int m, int n, double *y, double *t, const double *a, const double *x);
/// y = a x and z = a' w, in one nest.
void bothWays(int m, int n, double *y, double *z, const double *a, const double *x,
              const double *w);
/// y = alpha a x + beta b x.
void twoMatrices(int n, double *y, const double *a, const double *b, const double *x, double alpha,
                 double beta);

void integerGemm(int n, int *c, const int *a, const int *b);
void minPlus(int n, float *c, const float *a, const float *b);

void csrVector(const struct Sparse *a, double *y, const double *x);
void wideCsrVector(const struct Sparse *a, double *y, const double *x);
void cooVector(const struct Sparse *a, double *y, const double *x);
void csrMatrix(const struct Sparse *a, int width, double *y, const double *x);
void cooMatrix(const struct Sparse *a, int width, double *y, const double *x);
void sampled(const struct Sparse *a, int width, double *out, const double *x, const double *y);

#ifdef __cplusplus
}
#endif
