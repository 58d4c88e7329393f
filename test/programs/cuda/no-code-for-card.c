// Under auto, a card for which the program has no code means the host, with one warning.
// expect: host
// arch: sm_121
// offload: auto
// cuda: yes
// warning: the program has no code for this card
// output: 0.967383
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>
#define N (1 << 22)
double a[N];
int main(void) {
  // With CUDA up already, no start in the background can outlast the loop.
  if (cudaFree(0)) return 2;
  for (int step = 0; step < 25; step++) {
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[i] = sin(a[i] + i);
  }
  printf("%.6f\n", a[N - 1]);
  return cudaGetLastError();
}
