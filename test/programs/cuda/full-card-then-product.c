// Mirrors that fill the card make way for cuBLAS, and for kernels that CUDA has yet to load.
// expect: blas
// max-host-fallbacks: 0
// cuda: yes
// alone: it takes the whole card
// output: 512
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 512, ARRAYS = 600, EACH = 1 << 18 };
static double a[N][N], b[N][N], c[N][N];
int main(void) {
  size_t available, total;
  void *ballast;
  // Leaves a card of 1 GiB.
  if (cudaMemGetInfo(&available, &total) || cudaMalloc(&ballast, available - (1L << 30))) return 2;
  for (int number = 0; number < ARRAYS; number++) {
    double *field = malloc(EACH * sizeof *field);
#pragma omp parallel for
    for (int i = 0; i < EACH; i++) field[i] = i;
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = b[i][j] = 1;
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[k][j];
  printf("%g\n", c[N - 1][N - 1]);
}
