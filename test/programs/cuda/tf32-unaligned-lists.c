// Under LOOPLIFT_TF32=1, lists of float products are right however their operands are aligned.
// expect: blas
// min-library-calls: 2
// max-library-calls: 2
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
enum { BATCH = 64, N = 128, KINDS = 5 };
static int kind[BATCH];

static void multiply(float *y, float *x, float *w) {
  for (int i = 0; i < BATCH * N * N; i++) x[i] = i % 7 - 3;
  for (int i = 0; i < KINDS * N * N; i++) w[i] = i % 9 - 4;
#pragma omp parallel for
  for (int b = 0; b < BATCH; b++)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        for (int k = 0; k < N; k++)
          y[(b * N + i) * N + j] += x[(b * N + i) * N + k] * w[(kind[b] * N + k) * N + j];
  double sum = 0;
  for (int i = 0; i < BATCH * N * N; i++) sum += y[i] * (1 + i % 13);
  printf("%.17g\n", sum);
}

int main(int argc, char **argv) {
  // The runtime reads its settings before main.
  if (argc > 0 && !getenv("LOOPLIFT_TF32")) {
    setenv("LOOPLIFT_TF32", "1", 1);
    return execv("/proc/self/exe", argv);
  }
  float *x = calloc(BATCH * N * N + 1, sizeof *x), *y = calloc(BATCH * N * N + 1, sizeof *y);
  float *w = calloc(KINDS * N * N + 1, sizeof *w);
  for (int b = 0; b < BATCH; b++) kind[b] = b * 3 % KINDS;
  multiply(y + 1, x + 1, w + 1);
  multiply(y, x, w);
  free(x), free(y), free(w);
}
