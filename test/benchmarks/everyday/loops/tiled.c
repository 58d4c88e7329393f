/* Loops that were tuned for a CPU's cache, with a tile size that is known only at run time. */
#include "../loops.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

void transposeTiles(const float *a, float *b, int rows, int columns, int tile) {
#pragma omp parallel for
  for (int ii = 0; ii < rows; ii += tile)
    for (int jj = 0; jj < columns; jj += tile)
      for (int i = ii; i < MIN(ii + tile, rows); i++)
        for (int j = jj; j < MIN(jj + tile, columns); j++) b[j * rows + i] = a[i * columns + j];
}

void packedProduct(int n, int tile, const double *a, const double *b, double *c) {
#pragma omp parallel for collapse(2)
  for (int i0 = 0; i0 < n; i0 += tile)
    for (int j0 = 0; j0 < n; j0 += tile) {
      double packed[WIDEST * WIDEST];
      const int height = MIN(tile, n - i0), width = MIN(tile, n - j0);
      for (int k0 = 0; k0 < n; k0 += tile) {
        const int depth = MIN(tile, n - k0);
        for (int k = 0; k < depth; k++)
          for (int j = 0; j < width; j++) packed[k * tile + j] = b[(k0 + k) * n + j0 + j];
        for (int i = 0; i < height; i++)
          for (int k = 0; k < depth; k++) {
            const double left = a[(i0 + i) * n + k0 + k];
            for (int j = 0; j < width; j++) c[(i0 + i) * n + j0 + j] += left * packed[k * tile + j];
          }
      }
    }
}

#define POINT(i, j)                                                                                \
  out[(i) * columns + (j)] = 0.25f * (in[((i) - 1) * columns + (j)] + in[((i) + 1) * columns + (j)] + \
                                      in[(i) * columns + (j) - 1] + in[(i) * columns + (j) + 1])

void blockedSweep(long rows, long columns, long tile, const float *in, float *out) {
#pragma omp parallel for collapse(2)
  for (long top = 1; top < rows - 1; top += tile)
    for (long left = 1; left < columns - 1; left += tile) {
      long bottom = top + tile, right = left + tile;
      if (bottom > rows - 1) bottom = rows - 1;
      if (right > columns - 1) right = columns - 1;
      for (long i = top; i < bottom; i++) {
        long j = left;
        for (; j + 3 < right; j += 4) {
          POINT(i, j);
          POINT(i, j + 1);
          POINT(i, j + 2);
          POINT(i, j + 3);
        }
        for (; j < right; j++) POINT(i, j);
      }
    }
}
