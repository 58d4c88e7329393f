// The benchmarks as plain OpenMP loops, for looplift to translate.
#include "benchmarks.h"

#include <stdlib.h>

double *allocate(long count) { return malloc(count * sizeof(double)); }

void release(double *array, long count) {
  (void)count;
  free(array);
}

double element(const double *array, long index) { return array[index]; }

void fill(double *array, long count, int period) {
#pragma omp parallel for
  for (long i = 0; i < count; i++) array[i] = (double)(i % period);
}

// In translated code, reading the clock waits for the device.
void finish(void) {}

void triad(long n, double *a, const double *b, const double *c, double scale) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = b[i] + scale * c[i];
}

double dot(long n, const double *a, const double *b) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

void jacobiStep(int n, double *next, const double *last) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      next[i * n + j] = 0.25 * (last[(i - 1) * n + j] + last[(i + 1) * n + j] +
                                last[i * n + j - 1] + last[i * n + j + 1]);
}

void gemm(int n, double *c, const double *a, const double *b) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
