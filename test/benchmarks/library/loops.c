// The products as plain loops, for looplift to translate.
#include "products.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

void *adopt(void *array, long bytes) {
  (void)bytes;
  return array;
}

void release(void *array) { free(array); }

void fetch(void *value, const void *array, long offset, long bytes) {
  memcpy(value, (const char *)array + offset, bytes);
}

// In translated code, reading the clock waits for the device.
void finish(void) {}

void gemm(int n, double *c, const double *a, const double *b, double alpha, double beta) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) c[i * n + j] *= beta;
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += alpha * a[i * n + k] * b[k * n + j];
  }
}

void linearLayer(int n, float *c, const float *a, const float *b, const float *bias) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = bias[j];
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[j * n + k];
      c[i * n + j] = sum;
    }
}

void halfGemm(int n, float *c, const void *left, const void *right) {
  const _Float16 *a = left, *b = right;
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += (float)a[i * n + k] * (float)b[k * n + j];
      c[i * n + j] = sum;
    }
}

#ifdef WITH_BFLOAT16
void bfloatGemm(int n, float *c, const void *left, const void *right) {
  const __bf16 *a = left, *b = right;
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += (float)a[i * n + k] * (float)b[k * n + j];
}
#endif

void complexGemm(int n, void *out, const void *left, const void *right) {
  double complex *c = out;
  const double complex *a = left, *b = right;
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double complex sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void complexScaled(int n, void *out, const void *left, const void *right, double real,
                   double imaginary) {
  double complex *c = out;
  const double complex *a = left, *b = right, alpha = real + imaginary * I;
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += alpha * a[i * n + k] * b[k * n + j];
}

void batched(int count, int n, double *c, const double *a, const double *b) {
#pragma looplift
  for (int p = 0; p < count; p++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++)
          c[(p * n + i) * n + j] += a[(p * n + i) * n + k] * b[(p * n + k) * n + j];
}

void picked(int count, int n, double *c, const double *a, const double *b, const int *pick) {
#pragma looplift
  for (int p = 0; p < count; p++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++)
          c[(p * n + i) * n + j] += a[(p * n + i) * n + k] * b[(pick[p] * n + k) * n + j];
}

void blockList(int count, const struct Block *blocks, double *c, const double *a, const double *b) {
#pragma looplift
  for (int p = 0; p < count; p++) {
    const struct Block q = blocks[p];
    for (int i = 0; i < q.m; i++)
      for (int j = 0; j < q.n; j++)
        for (int k = 0; k < q.k; k++)
          c[q.c + i * q.n + j] += a[q.a + i * q.k + k] * b[q.b + k * q.n + j];
  }
}

void tensor(int n, double *c, const double *a, const double *b) {
#pragma looplift
  for (int p = 0; p < n; p++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        for (int q = 0; q < n; q++)
          for (int l = 0; l < n; l++)
            for (int j = 0; j < n; j++)
              c[((p * n + q) * n + i) * n + j] +=
                  a[((k * n + l) * n + p) * n + q] * b[((k * n + l) * n + i) * n + j];
}

void syrk(int n, double *c, const double *a, double alpha, double beta) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * a[j * n + k];
      c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}

void syr2k(int n, double *c, const double *a, const double *b, double alpha, double beta) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      c[i * n + j] *= beta;
      for (int k = 0; k < n; k++)
        c[i * n + j] += alpha * a[i * n + k] * b[j * n + k] + alpha * b[i * n + k] * a[j * n + k];
    }
}

void symm(int n, double *c, const double *a, const double *b, double alpha, double beta) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k <= i; k++) sum += a[i * n + k] * b[k * n + j];
      for (int k = i + 1; k < n; k++) sum += a[k * n + i] * b[k * n + j];
      c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}

void trmm(int n, double *c, const double *a, const double *b) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k <= i; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void trmmInPlace(int n, double *b, const double *a, double alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      for (int k = i + 1; k < n; k++) b[i * n + j] += a[k * n + i] * b[k * n + j];
      b[i * n + j] *= alpha;
    }
}

void trsm(int n, double *x, const double *a, const double *b) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double rest = b[i * n + j];
      for (int k = 0; k < i; k++) rest -= a[i * n + k] * x[k * n + j];
      x[i * n + j] = rest / a[i * n + i];
    }
}

void trsv(int n, double *x, const double *a, const double *b) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = 0; k < i; k++) sum += a[i * n + k] * x[k];
    x[i] = (b[i] - sum) / a[i * n + i];
  }
}

void gemv(int m, int n, double *y, const double *a, const double *x) {
#pragma looplift
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
}

void gemvTransposed(int m, int n, double *y, const double *a, const double *x) {
#pragma looplift
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) y[j] += a[i * n + j] * x[i];
}

void ger(int n, double *a, const double *x, const double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i * n + j] += x[i] * y[j];
}

void dot(long n, double *sum, const double *x, const double *y) {
#pragma looplift
  for (long i = 0; i < n; i++) sum[0] += x[i] * y[i];
}

void axpy(long n, double *y, const double *x, double alpha) {
#pragma looplift
  for (long i = 0; i < n; i++) y[i] += alpha * x[i];
}

void normalProduct(int m, int n, double *y, double *t, const double *a, const double *x) {
#pragma looplift
  {
    for (int j = 0; j < n; j++) y[j] = 0;
    for (int i = 0; i < m; i++) {
      t[i] = 0;
      for (int j = 0; j < n; j++) t[i] += a[i * n + j] * x[j];
      for (int j = 0; j < n; j++) y[j] += a[i * n + j] * t[i];
    }
  }
}

void bothWays(int m, int n, double *y, double *z, const double *a, const double *x,
              const double *w) {
#pragma looplift
  {
    for (int j = 0; j < n; j++) z[j] = 0;
    for (int i = 0; i < m; i++) {
      y[i] = 0;
      for (int j = 0; j < n; j++) {
        z[j] += a[i * n + j] * w[i];
        y[i] += a[i * n + j] * x[j];
      }
    }
  }
}

void twoMatrices(int n, double *y, const double *a, const double *b, const double *x, double alpha,
                 double beta) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    double first = 0, second = 0;
    for (int j = 0; j < n; j++) {
      first += a[i * n + j] * x[j];
      second += b[i * n + j] * x[j];
    }
    y[i] = alpha * first + beta * second;
  }
}

void integerGemm(int n, int *c, const int *a, const int *b) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void minPlus(int n, float *c, const float *a, const float *b) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        if (a[i * n + k] + b[k * n + j] < c[i * n + j]) c[i * n + j] = a[i * n + k] + b[k * n + j];
}

void csrVector(const struct Sparse *a, double *y, const double *x) {
#pragma looplift
  for (int i = 0; i < a->rows; i++) {
    double sum = 0;
    for (int e = a->start[i]; e < a->start[i + 1]; e++) sum += a->value[e] * x[a->column[e]];
    y[i] = sum;
  }
}

void wideCsrVector(const struct Sparse *a, double *y, const double *x) {
#pragma looplift
  for (long i = 0; i < a->rows; i++) {
    y[i] = 0;
    for (long e = a->wideStart[i]; e < a->wideStart[i + 1]; e++)
      y[i] += a->value[e] * x[a->wideColumn[e]];
  }
}

void cooVector(const struct Sparse *a, double *y, const double *x) {
#pragma looplift
  for (int e = 0; e < a->entries; e++) y[a->row[e]] += a->value[e] * x[a->column[e]];
}

void csrMatrix(const struct Sparse *a, int width, double *y, const double *x) {
#pragma looplift
  for (int i = 0; i < a->rows; i++)
    for (int e = a->start[i]; e < a->start[i + 1]; e++)
      for (int j = 0; j < width; j++) y[i * width + j] += a->value[e] * x[a->column[e] * width + j];
}

void cooMatrix(const struct Sparse *a, int width, double *y, const double *x) {
#pragma looplift
  for (int e = 0; e < a->entries; e++)
    for (int j = 0; j < width; j++)
      y[a->row[e] * width + j] += a->value[e] * x[a->column[e] * width + j];
}

void sampled(const struct Sparse *a, int width, double *out, const double *x, const double *y) {
#pragma omp parallel for
  for (int i = 0; i < a->rows; i++)
    for (int e = a->start[i]; e < a->start[i + 1]; e++) {
      double sum = 0;
      for (int k = 0; k < width; k++) sum += x[i * width + k] * y[a->column[e] * width + k];
      out[e] = sum;
    }
}
