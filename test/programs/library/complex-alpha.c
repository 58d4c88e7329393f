// Complex products under a complex alpha are one call each, wherever the alpha stands. Strides that
// do not fit take eight real ones, and an alpha of zero takes none.
// expect: blas
// min-library-calls: 13
// max-library-calls: 13
// max-host-fallbacks: 0
#include <complex.h>
#include <stdio.h>
enum { N = 24 };
typedef double complex Z;
static Z a[2 * N * N], b[N * N], c[N * N];

static void report(void) {
  unsigned long hash = 0;
  for (int i = 0; i < 2 * N * N; i++) hash = hash * 31 + (long)((double *)c)[i];
  printf("%lu\n", hash);
}

static void inside(int n, int step, Z alpha, Z beta) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) c[i * n + j] = c[i * n + j] * beta + 1 + I;
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += alpha * a[(i * n + k) * step] * b[k * n + j];
  }
  report();
}

static void hoisted(int n, Z alpha) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) c[i * n + j] = 0;
    for (int k = 0; k < n; k++) {
      const Z factor = alpha * conj(a[k * n + i]);
      for (int j = 0; j < n; j++) c[i * n + j] -= factor * b[k * n + j];
    }
  }
  report();
}

static void afterwards(int n, Z alpha, Z beta) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Z sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = alpha * sum + beta * c[i * n + j] + 1 + I;
    }
  report();
}

int main(void) {
  for (int i = 0; i < 2 * N * N; i++) a[i] = i % 5 - 2 + (i % 7 - 3) * I;
  for (int i = 0; i < N * N; i++) b[i] = i % 11 - 5 + (i % 3 - 1) * I;
  inside(N, 1, 2 - 3 * I, 1 + I);
  inside(N, 1, 2 * I, 0);
  inside(N, 2, 2 - 3 * I, I);
  inside(N, 1, 0, 2);
  hoisted(N, 1 + 2 * I);
  hoisted(N, -1 - 2 * I);
  afterwards(N, 2 + I, 1 - I);
}
