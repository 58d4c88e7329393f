// The benchmarks for an OpenACC compiler, with the data clauses that it needs.
#include "benchmarks.h"

#include <openacc.h>
#include <stdlib.h>

double *allocate(long count) {
  double *array = malloc(count * sizeof(double));
  acc_create(array, count * sizeof(double));
  return array;
}

void release(double *array, long count) {
  acc_delete(array, count * sizeof(double));
  free(array);
}

double element(const double *array, long index) {
  acc_update_self((void *)&array[index], sizeof(double));
  return array[index];
}

void fill(double *array, long count, int period) {
#pragma acc parallel loop present(array[0 : count])
  for (long i = 0; i < count; i++) array[i] = (double)(i % period);
}

void finish(void) { acc_wait_all(); }

void triad(long n, double *a, const double *b, const double *c, double scale) {
#pragma acc parallel loop present(a[0 : n], b[0 : n], c[0 : n])
  for (long i = 0; i < n; i++) a[i] = b[i] + scale * c[i];
}

double dot(long n, const double *a, const double *b) {
  double sum = 0;
#pragma acc parallel loop present(a[0 : n], b[0 : n]) reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

void jacobiStep(int n, double *next, const double *last) {
#pragma acc parallel loop gang present(next[0 : n * n], last[0 : n * n])
  for (int i = 1; i < n - 1; i++) {
#pragma acc loop vector
    for (int j = 1; j < n - 1; j++)
      next[i * n + j] = 0.25 * (last[(i - 1) * n + j] + last[(i + 1) * n + j] +
                                last[i * n + j - 1] + last[i * n + j + 1]);
  }
}

void gemm(int n, double *c, const double *a, const double *b) {
#pragma acc parallel loop collapse(2) present(a[0 : n * n], b[0 : n * n], c[0 : n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
