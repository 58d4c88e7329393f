// A stencil whose rows would have to move at every step.
// REQUIRES: guards
// RUN: %cc -O2 %s -o %t && env LOOPLIFT_PROFILE=%t.profile LOOPLIFT_STATS=%t.counts %t
// RUN: looplift-report %t.profile | FileCheck %s
// RUN: grep '"kernels": 0' %t.counts
#include <stdlib.h>
enum { N = 1200 };
__attribute__((noinline)) void relax(int n, double **from, double **to) {
#pragma omp parallel for
  // CHECK: 1. {{.*}}rows-apart.c:[[@LINE+3]]: saves
  // CHECK: because its rows are in separate allocations.
  // CHECK: Allocate the matrix as one block.
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      to[i][j] = 0.25 * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
}
int main(void) {
  static double *u[N], *v[N];
  for (int i = 0; i < N; i++) u[i] = calloc(N, sizeof **u), v[i] = calloc(N, sizeof **v);
  for (int step = 0; step < 100; step++) relax(N, u, v), relax(N, v, u);
  return u[N / 2][N / 2] != 0;
}
