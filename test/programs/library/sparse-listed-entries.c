// COO times a vector and times a matrix, with entries that are sorted at first and then are not.
// There are enough of them for a thread to take several.
// expect: device
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>
enum { ROWS = 500, WIDTH = 45, ENTRIES = 75001 };

static void multiply(int first, int end, int width, const int *row, const int *column,
                     const float *value, const float *x, float *y, float *wide) {
#pragma looplift
  for (int e = first; e < end; e++) y[row[e]] += value[e] * x[column[e]];
#pragma looplift
  for (int e = first; e < end; e++)
    for (int j = 0; j < width; j++) wide[row[e] * width + j] += value[e] * x[column[e] * width + j];
}

int main(void) {
  int *row = malloc(ENTRIES * sizeof *row), *column = malloc(ENTRIES * sizeof *column);
  float *value = malloc(ENTRIES * sizeof *value), *x = malloc(ROWS * WIDTH * sizeof *x);
  float *y = calloc(ROWS, sizeof *y), *wide = calloc(ROWS * WIDTH, sizeof *wide);
  for (int e = 0; e < ENTRIES; e++) {
    row[e] = e < 40000 ? e / (e < 2000 ? 7 : 90) : e % 5 < 3 ? e * 31 % ROWS : e / 160;
    column[e] = e * 811 % ROWS;
    value[e] = e % 7 - 2;
  }
  for (int i = 0; i < ROWS * WIDTH; i++) x[i] = i % 9 - 3;
  multiply(3, ENTRIES, WIDTH, row, column, value, x, y, wide);
  multiply(10, 100, 5, row, column, value, x, y, wide);
  multiply(10, 4, 5, row, column, value, x, y, wide);
  unsigned long hash = 0;
  for (int i = 0; i < ROWS * WIDTH; i++) hash = hash * 31 + (long)wide[i] + (long)y[i % ROWS];
  printf("%lu\n", hash);
}
