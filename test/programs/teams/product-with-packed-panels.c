// A blocked product packs its operands into the halves of a buffer that each thread allocates.
// expect: device
// max-kernels: 20
// flags: -fopenmp
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 95 + argc, w = 15 + argc;
  double *x = malloc(8 * n * n), *y = malloc(8 * n * n), *z = calloc(n * n, 8);
  for (int k = 0; k < n * n; k++) { x[k] = k % 5; y[k] = k % 3; }
#pragma omp parallel
  {
    double *left = malloc(sizeof(double) * 2 * w * w), *right = left + w * w;
#pragma omp for
    for (int r0 = 0; r0 < n; r0 += w)
      for (int k0 = 0; k0 < n; k0 += w) {
        for (int r = 0; r < w; r++)
          for (int k = 0; k < w; k++) left[r * w + k] = x[(r0 + r) * n + k0 + k];
        for (int c0 = 0; c0 < n; c0 += w) {
          for (int k = 0; k < w; k++)
            for (int c = 0; c < w; c++) right[c * w + k] = y[(k0 + k) * n + c0 + c];
          for (int r = 0; r < w; r++)
            for (int c = 0; c < w; c++)
              for (int k = 0; k < w; k++) z[(r0 + r) * n + c0 + c] += left[r * w + k] * right[c * w + k];
        }
      }
    free(left);
  }
  printf("%g %g\n", z[77], z[n * n - 2]);
}
