// Infinities come out as in the loops, whichever factor alpha multiplies first, and when the launcher
// cannot see alpha.
// expect: blas
// min-library-calls: 6
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
enum { N = 24 };
typedef double complex Z;
static double a[N][N], b[N][N], c[N][N];
static Z x[N][N], y[N][N], z[N][N];

static void show(const char *name, void *array, int count) {
  unsigned long hash = 0;
  for (int i = 0; i < count; i++) {
    const double value = ((const double *)array)[i];
    hash = hash * 31 + (isnan(value) ? 7 : isinf(value) ? 8 + (value < 0) : (long)value);
  }
  printf("%s %lu\n", name, hash);
  memset(array, 0, count * sizeof(double));
}

static void biased(int n, const double *alpha) {
#pragma looplift
  for (int step = 0; step < 2; step++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
        c[i][j] = alpha[step] * sum + 1;
      }
  show("biased", c, N * N);
}

static void scaled(int n, Z alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) z[i][j] += alpha * x[i][k] * y[k][j];
  show("left first", z, 2 * N * N);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) z[i][j] += conj(x[i][k]) * (alpha * y[k][j]);
  show("right first", z, 2 * N * N);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) z[i][j] += alpha * (x[i][k] * y[k][j]);
  show("product first", z, 2 * N * N);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) z[i][j] += alpha * x[i][k] * conj(y[k][j]);
  show("left first, with a conjugate", z, 2 * N * N);
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = (i + j) % 3 - 1;
      b[i][j] = (i * j) % 5 - 1;
      x[i][j] = CMPLX(i == j && i % 3 == 0 ? INFINITY : a[i][j], (i + 2 * j) % 4 - 1);
      y[i][j] = CMPLX(b[i][j], i + 1 == j && j % 5 == 0 ? -INFINITY : (i + j) % 4 - 2);
    }
  biased(N, (double[]){2, INFINITY});
  scaled(N, CMPLX(2, -1));
}
