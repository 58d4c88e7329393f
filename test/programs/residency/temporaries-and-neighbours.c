// Temporaries that every step allocates never move, and neighbouring loops share a kernel.
// expect: device
// max-kernels: 42
// max-bytes-moved: 70000
#include <stdio.h>
#include <stdlib.h>

enum { N = 4000 };

static void step(int *x, int round) {
  int *pairs = malloc(2 * N * sizeof *pairs), *half = malloc(N * sizeof *half);
  if (round == 7) half[5] = 100;
#pragma omp parallel for
  for (int i = 0; i < N; i++) pairs[2 * i] = x[i] + 1, pairs[2 * i + 1] = x[i] % 7;
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    if (i != 5 || round != 7) half[i] = (pairs[2 * i] + pairs[2 * i + 1]) / 2;
#pragma omp parallel for
  for (int i = 0; i < N; i++) x[i] = half[i] + half[(i + 1) % N] % 5;
  free(pairs);
  free(half);
}

int main(void) {
  int *x = malloc(N * sizeof *x);
#pragma omp parallel for
  for (int i = 0; i < N; i++) x[i] = i % 31;
  for (int round = 0; round < 20; round++) step(x, round);
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += x[i] * (i % 9);
  printf("%ld\n", sum);
  free(x);
}
