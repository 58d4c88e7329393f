// cudaDeviceReset loses no results. Later loops and products run on the card again, and the program
// may end with a reset.
// expect: blas
// max-host-fallbacks: 0
// min-library-calls: 3
// cuda: yes
// output: 200 256 400 512 600 768
#include <cuda_runtime_api.h>
#include <stdio.h>
enum { N = 256, LARGE = 1 << 20 };
static double a[N][N], c[N][N], large[LARGE];
static int small[1000];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = 1;
  if (cudaDeviceReset()) return 2;
  for (int round = 0; round < 3; round++) {
#pragma omp parallel for
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        for (int k = 0; k < N; k++) c[i][j] += a[i][k] * a[k][j];
#pragma omp parallel for
    for (int i = 0; i < LARGE; i++) large[i] += 1;
    // Enough for a graph, and for launches that are still held back at the reset.
    for (int step = 0; step < 199; step++) {
#pragma omp parallel for
      for (int i = 0; i < 1000; i++) small[i] += 1;
    }
    if (cudaDeviceReset()) return 3;
    printf("%g %g%c", small[999] + large[LARGE - 1], c[N - 1][N - 1], round < 2 ? ' ' : '\n');
  }
}
