// SpMV, SpMM and SDDMM over a matrix with empty rows, one row that runs backwards, and a few rows
// that are far longer than the rest. The last two take a kernel more for those.
// expect: device
// min-kernels: 10
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>
enum { ROWS = 6000, WIDTH = 37, MOST = 200000 };

static void report(const char *name, const double *values, int count) {
  unsigned long hash = 0;
  for (int i = 0; i < count; i++) hash = hash * 31 + (long)values[i];
  printf("%s %lu\n", name, hash);
}

static void multiply(int rows, int width, const int *start, const int *column, const double *value,
                     const double *x, double *y, double *z, double *wide, double *sampled) {
#pragma looplift
  for (int i = 0; i < rows; i++) {
    const int first = start[i], end = start[i + 1];
    double sum = 0;
    for (int e = first; e < end; e++) sum += value[e] * x[column[e]];
    y[i] = 2 * y[i] + sum;
  }
#pragma looplift
  for (int i = 0; i < rows; i++)
    for (int e = start[i]; e < start[i + 1]; e++) z[column[e]] += value[e] * x[i];
#pragma looplift
  for (int i = 0; i < rows; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      for (int j = 0; j < width; j++) wide[i * width + j] += value[e] * x[column[e] * width + j];
#pragma omp parallel for
  for (int i = 0; i < rows - 2; i++)
    for (int e = start[i]; e < start[i + 1]; e++) {
      double sum = 0;
      for (int k = 0; k < width; k++) sum += x[i * width + k] * x[column[e] * width + k];
      sampled[e] = value[e] * sum;
    }
}

int main(void) {
  int *start = calloc(ROWS + 1, sizeof *start), *column = malloc(MOST * sizeof *column);
  double *value = malloc(MOST * sizeof *value), *sampled = calloc(MOST, sizeof *sampled);
  double *x = malloc(ROWS * WIDTH * sizeof *x), *wide = calloc(ROWS * WIDTH, sizeof *wide);
  double *y = calloc(ROWS, sizeof *y), *z = calloc(ROWS, sizeof *z);
  for (int i = 0; i < ROWS; i++) start[i + 1] = start[i] + (i % 997 < 2 ? 400 + i : i * 7 % 19);
  start[ROWS - 1] = start[ROWS - 2] - 5;
  for (int e = 0; e < MOST; e++) column[e] = e * 811 % ROWS, value[e] = e % 5 - 2;
  for (int i = 0; i < ROWS * WIDTH; i++) x[i] = i % 9 - 4;
  for (int round = 0; round < 2; round++)
    multiply(ROWS - round * 3000, WIDTH - round * 32, start, column, value, x, y, z, wide, sampled);
  report("vector", y, ROWS);
  report("transposed", z, ROWS);
  report("matrix", wide, ROWS * WIDTH);
  report("sampled", sampled, MOST);
}
