// Loops over the rows of a matrix that has empty rows, one row that runs backwards, and a few that
// are far longer than the rest. In the last round, long rows overlap many times.
// expect: device
// min-kernels: 34
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>
enum { ROWS = 40000, WIDE_ROWS = 3000, WIDEST = 130, MOST = 400000, DENSE = WIDE_ROWS * WIDEST };

static void report(const char *name, const double *values, int count) {
  unsigned long hash = 0;
  for (int i = 0; i < count; i++) hash = hash * 31 + (long)values[i];
  printf("%s %lu\n", name, hash);
}

static void timesVectors(int rows, const int *start, const long *wideStart, const int *column,
                         const double *value, const double *x, double *y, double *z) {
#pragma looplift
  for (int i = 0; i < rows; i++) {
    const int first = start[i], end = start[i + 1];
    double sum = 0;
    for (int e = first; e < end; e++) sum += value[e] * x[column[e]];
    y[i] = 2 * y[i] + sum;
  }
#pragma looplift
  for (long i = 1; i < rows; i++) {
    z[i] = y[i] - z[i];
    for (long e = wideStart[i]; e < wideStart[i + 1]; e++) z[i] += value[e] * x[column[e]];
  }
  report("vectors", z, ROWS);
#pragma looplift
  for (int i = 0; i < rows; i++) {
    double least = 9;
    short others = 0;
    for (int e = start[i]; e < start[i + 1]; e++) {
      if (value[e] + x[column[e]] < least) least = value[e] + x[column[e]];
      if (column[e] > i) others++;
    }
    y[i] += least * others;
  }
#pragma looplift
  for (int i = 0; i < rows; i++) {
    int best = -1;
    double most = -9;
    for (int e = start[i]; e < start[i + 1]; e++)
      if (value[e] * x[column[e]] > most) most = value[e] * x[column[e]], best = e;
    y[i] += best + most;
  }
#pragma looplift
  for (int i = 0; i < rows; i++)
    for (int e = start[i]; e < start[i + 1]; e++) z[column[e]] += value[e] * x[i];
  report("others", y, ROWS);
  report("transposed", z, ROWS);
}

static void timesMatrix(int rows, int width, const int *start, const int *column,
                        const double *value, const double *x, double *y) {
#pragma looplift
  for (int i = 0; i < rows; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      for (int j = 0; j < width; j++) y[i * width + j] += value[e] * x[column[e] * width + j];
  report("matrix", y, DENSE);
}

static void sample(int rows, int width, const int *start, const int *column, const double *value,
                   const double *x, double *sampled) {
#pragma omp parallel for
  for (int i = 0; i < rows; i++)
    for (int e = start[i]; e < start[i + 1]; e++) {
      double sum = 0;
      for (int k = 0; k < width; k++) sum += x[i * width + k] * x[column[e] * width + k];
      sampled[e] = value[e] * sum;
    }
  // Each row loses its first entry as it was at the start.
#pragma omp parallel for
  for (int i = 0; i < rows; i++) {
    const double first = start[i] < start[i + 1] ? sampled[start[i]] : 0;
    for (int e = start[i]; e < start[i + 1]; e++) sampled[e] -= first;
  }
  report("sampled", sampled, MOST);
}

int main(void) {
  int *start = calloc(ROWS + 1, sizeof *start), *column = malloc(MOST * sizeof *column);
  long *wideStart = malloc((ROWS + 1) * sizeof *wideStart);
  double *value = malloc(MOST * sizeof *value), *sampled = calloc(MOST, sizeof *sampled);
  double *x = malloc(DENSE * sizeof *x), *wide = calloc(DENSE, sizeof *wide);
  double *y = calloc(ROWS, sizeof *y), *z = calloc(ROWS, sizeof *z);
  start[0] = 3;
  for (int i = 0; i < ROWS; i++)
    start[i + 1] = start[i] + (i % 997 < 2 && i < 12000 ? 400 + i : i * 7 % 11);
  start[ROWS - 1] = start[ROWS - 2] - 5;
  for (int e = 0; e < MOST; e++) column[e] = e * 811 % WIDE_ROWS, value[e] = e % 5 - 2;
  for (int i = 0; i < DENSE; i++) x[i] = i % 9 - 4;
  const int widths[] = {70, 32, 5, 33};
  for (int round = 0; round < 4; round++) {
    if (round == 3)
      for (int i = 2; i < 600; i++) start[i] = i % 2 * 3000;
    for (int i = 0; i <= ROWS; i++) wideStart[i] = start[i];
    const int rows[] = {ROWS, ROWS / 3, 2, ROWS};
    timesVectors(rows[round], start, wideStart, column, value, x, y, z);
    timesMatrix(WIDE_ROWS - round, widths[round], start, column, value, x, wide);
    if (round < 3) sample(WIDE_ROWS - round, widths[round], start, column, value, x, sampled);
    if (round < 2) sample(WIDE_ROWS, round == 0 ? WIDEST : 20, start, column, value, x, sampled);
  }
}
