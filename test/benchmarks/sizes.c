/* One loop at one size, a given number of times. Prints the seconds to its result, and that. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void triad(long n, double *a, const double *b, const double *c) {
#pragma omp parallel for
  for (long i = 0; i < n * n; i++) a[i] = b[i] + 0.5 * c[i];
}

static void stencil(long n, double *a, const double *b) {
#pragma omp parallel for
  for (long i = 1; i < n - 1; i++)
    for (long j = 1; j < n - 1; j++)
      a[i * n + j] = 0.25 * (b[(i - 1) * n + j] + b[(i + 1) * n + j] + b[i * n + j - 1] +
                             b[i * n + j + 1]);
}

static void gemm(long n, double *a, const double *b, const double *c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    for (long k = 0; k < n; k++)
      for (long j = 0; j < n; j++) a[i * n + j] += b[i * n + k] * c[k * n + j];
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int count, char **arguments) {
  if (count != 4) return 2;
  const double start = now();
  const char loop = arguments[1][0];
  const long n = lround(sqrt(atof(arguments[2])));
  const int runs = atoi(arguments[3]);
  double *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b);
  double *c = malloc(n * n * sizeof *c);
  for (long i = 0; i < n * n; i++) a[i] = b[i] = c[i] = i % 8;
  for (int run = 0; run < runs; run++) {
    if (loop == 'g') {
      gemm(n, a, b, c);
      continue;
    }
    if (loop == 't') triad(n, a, b, c);
    else stencil(n, a, b);
    double *result = a;
    a = b, b = result;
  }
  double sum = 0;
  for (long i = 0; i < n * n; i++) sum += a[i] + b[i];
  printf("%f %.9g\n", now() - start, sum);
  return 0;
}
