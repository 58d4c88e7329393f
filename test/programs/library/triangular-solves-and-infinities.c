// A zero on the diagonal, or an infinite right-hand side, spoils only the rows that come after it.
// The other triangle holds NaNs, which nothing may read.
// expect: blas
// min-library-calls: 4
// max-host-fallbacks: 0
#include <math.h>
#include <stdio.h>
enum { N = 150, SIDES = 20 };
static double a[N][N], b[N][SIDES], x[N][SIDES], y[N];

static void solve(int n, int sides) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < sides; j++) {
      double sum = 0;
      for (int k = 0; k < i; k++) sum += a[i][k] * x[k][j];
      x[i][j] = (b[i][j] - sum) / a[i][i];
    }
#pragma looplift
  for (int i = n - 1; i >= 0; i--) {
    double rest = b[i][3];
    for (int k = n - 1; k > i; k--) rest -= a[k][i] * y[k];
    y[i] = rest / a[i][i];
  }
  unsigned long hash = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= sides; j++) {
      const double value = j < sides ? x[i][j] : y[i];
      hash = hash * 31 + (isnan(value) ? 7777 : isinf(value) ? 8888 : (long)value);
    }
  printf("%lu\n", hash);
}

int main(void) {
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < N; k++) a[i][k] = k > i ? NAN : k == i ? 1 - 2 * (i % 2) : k == i - 3;
    for (int j = 0; j < SIDES; j++) b[i][j] = (i + 3 * j) % 7 - 3;
  }
  solve(N, SIDES);
  b[70][3] = INFINITY;
  solve(N, SIDES);
  a[100][100] = 0;
  solve(N, SIDES);
  solve(5, SIDES);
}
