// A product whose factors lie beside its output needs no pass of its own to start its sums. Where
// the scaling changes a factor, it stays.
// expect: blas
// max-host-fallbacks: 0
#include <stdio.h>
enum { N = 96, B = 16 };
static double a[N][N];

static void show(void) {
  double sum = 0;
  for (int i = 0; i < N * N; i++) sum += a[i / N][i % N] * (i % 23 + 1);
  printf("%.0f\n", sum);
}

int main(void) {
  for (int i = 0; i < N * N; i++) a[i / N][i % N] = i * 5 % 7 - 3;
#pragma looplift
  for (int i = B; i < N; i++)
    for (int j = B; j < N; j++) {
      double sum = 0;
      for (int k = 0; k < B; k++) sum += a[i][k] * a[k][j];
      a[i][j] = 2 * a[i][j] - sum;
    }
  show();
#pragma looplift
  {
    for (int i = B; i < N; i++)
      for (int j = B; j < N; j++) a[i][j] *= 3;
    for (int i = B; i < N; i++)
      for (int j = B; j < N; j++)
        for (int k = 0; k < B; k++) a[i][j] += a[i][k] * a[k][j];
  }
  show();
#pragma looplift
  {
    for (int i = 0; i < B; i++)
      for (int j = 0; j < B; j++) a[i][j] *= 2;
    for (int i = 0; i < B; i++)
      for (int j = 0; j < B; j++)
        for (int k = B; k < N; k++) a[i][j] += a[i][k] * a[k - 1][j + 1];
  }
  show();
}
