// Products whose authors tiled or unrolled them. Each is one gemm.
// expect: blas
// min-library-calls: 3
// max-library-calls: 3
#include <stdio.h>
#include <stdlib.h>

static void privateTile(int m, int n, int depth, float *c, const float *a, const float *b,
                        const float *bias) {
#pragma looplift
  for (int top = 0; top < m; top += 4)
    for (int j = 0; j < n; j++) {
      float sums[4];
      for (int r = 0; r < 4; r++) sums[r] = bias ? bias[j] : 0;
      for (int k = 0; k < depth; k++)
        for (int r = 0; r < 4; r++) sums[r] += a[(top + r) * depth + k] * b[j * depth + k];
      for (int r = 0; r < 4; r++) c[(top + r) * n + j] = sums[r] > 0 ? sums[r] : 0;
    }
}

static void blocked(int m, int n, int depth, float *c, const float *a, const float *b) {
#pragma looplift
  for (int ii = 0; ii < m; ii += 16)
    for (int kk = 0; kk < depth; kk += 16)
      for (int i = ii; i < (ii + 16 < m ? ii + 16 : m); i++)
        for (int k = kk; k < (kk + 16 < depth ? kk + 16 : depth); k++)
          for (int j = 0; j < n; j++) c[i * n + j] -= a[i * depth + k] * b[k * n + j];
}

static void unrolled(int m, int n, int depth, float *c, const float *a, const float *b) {
#pragma looplift
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = c[i * n + j];
      for (int k = 0; k < depth; k += 2) {
        sum += a[i * depth + k] * b[k * n + j];
        sum += a[i * depth + k + 1] * b[(k + 1) * n + j];
      }
      c[i * n + j] = sum;
    }
}

int main(void) {
  enum { M = 36, N = 29, K = 42 };
  float *a = malloc(M * K * sizeof *a), *b = malloc(K * N * sizeof *b);
  float *c = malloc(M * N * sizeof *c);
  for (int i = 0; i < M * K; i++) a[i] = i * 5 % 11 - 5;
  for (int i = 0; i < K * N; i++) b[i] = i * 3 % 7 - 3;
  privateTile(M, N, K, c, a, b, a + 9);
  blocked(M, N, K, c, a, b);
  unrolled(N, N, K, c, b, b);
  unsigned long hash = 0;
  for (int i = 0; i < M * N; i++) hash = hash * 31 + (long)c[i];
  printf("%lu\n", hash);
}
