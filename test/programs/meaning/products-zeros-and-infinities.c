// Products that go to a library keep the signs of the loops' zeros and their infinities, wherever
// alpha stands and whatever it is, in real and complex numbers.
// expect: blas
// min-library-calls: 40
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
enum { N = 24 };
typedef double complex Z;
static double a[N][N], b[N][N], c[N][N];
static Z x[N][N], y[N][N], z[N][N];

static void show(const char *name, const void *array, int count) {
  unsigned long hash = 0;
  for (int i = 0; i < count; i++) {
    double value = ((const double *)array)[i];
    unsigned long bits = 1;
    if (!isnan(value)) memcpy(&bits, &value, sizeof bits);
    hash = hash * 31 + (bits ^ bits >> 32);
  }
  printf("%s %lu\n", name, hash);
}

static void real(int n, int terms, double alpha) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < terms; k++) sum += a[i][k] * b[k][j];
      c[i][j] = alpha * sum;
    }
  show("scaled sum", c, N * N);
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < terms; k++) sum -= alpha * a[k][i] * b[j][k];
      c[j][i] = -sum;
    }
  show("negated sum", c, N * N);
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k <= i; k++) c[i][j] -= alpha * a[i][k] * b[k][j];
    }
  show("scaled terms", c, N * N);
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < terms; k++) sum += a[i][k] * b[k][j];
      c[i][j] = alpha * sum + j % 2;
    }
  show("biased sum", c, N * N);
}

static void substitute(int n) {
  for (int i = 0; i < N; i++) {
    a[i][i] = i % 3 ? -1 : 2;
    for (int j = 0; j < N; j++) c[i][j] = i == j;
  }
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < i; k++) c[i][j] -= a[i][k] * c[k][j];
      c[i][j] /= a[i][i];
    }
  show("substitution", c, N * N);
}

static void complexes(int n, double alpha) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Z sum = 0;
      for (int k = 0; k < n; k++) sum += x[i][k] * y[k][j];
      z[i][j] = alpha * sum;
    }
  show("complex sum", z, 2 * N * N);
  for (int i = 0; i < N * N; i++) z[i / N][i % N] = CMPLX(i % 17 ? 0 : INFINITY, i % 19 ? 0 : NAN);
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) z[i][j] -= conj(x[k][i]) * y[k][j];
  show("complex update", z, 2 * N * N);
  memset(z, 0, sizeof z);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < n; k++) z[i][j] += x[i][k] * y[k][j];
  show("complex triangle", z, 2 * N * N);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Z sum = 0;
      for (int k = 0; k < i; k++) sum += x[k][i] * y[k][j];
      z[i][j] = sum;
    }
  show("triangular input", z, 2 * N * N);
  static int picks[] = {1, 0, 1};
  const Z *from = &x[0][0], *by = &y[0][0];
  Z *to = &z[0][0];
  memset(z, 0, sizeof z);
#pragma looplift
  for (int q = 0; q < n / 8; q++)
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          to[(q * 8 + i) * n + j] += from[(picks[q] * 8 + i) * n + k] * by[k * n + j];
  show("picked", z, 2 * N * N);
  // The first sum is no matrix product.
  Z line[N] = {0};
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) {
        line[i] += x[i][k] * y[j][k];
        z[i][j] += x[i][k] * y[k][j];
      }
  show("beside a product", line, 2 * N);
  show("beside a sum", z, 2 * N * N);
  // The plain formulas recover no infinity.
  memset(z, 0, sizeof z);
  const double *p = (double *)x, *q = (double *)y;
  double *r = (double *)z;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) {
        const int at = 2 * (i * N + j), left = 2 * (i * N + k), right = 2 * (k * N + j);
        r[at] += p[left] * q[right] - p[left + 1] * q[right + 1];
        r[at + 1] += p[left] * q[right + 1] + p[left + 1] * q[right];
      }
  show("by parts", z, 2 * N * N);
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = i % 4 ? (i + j * j) % 3 - 1 : 0;
      b[i][j] = j % 5 ? (i * j) % 3 - 1 : -1;
      x[i][j] = CMPLX(a[i][j], i % 3 ? 0 : b[i][j]);
      y[i][j] = CMPLX(b[i][j], j % 2 ? 0 : a[i][j]);
    }
  const double alphas[] = {1, 2, -1, -2, 0, INFINITY};
  for (int i = 0; i < 6; i++) real(N, N, alphas[i]), real(N, 0, alphas[i]), complexes(N, alphas[i]);
  x[1][2] = CMPLX(INFINITY, INFINITY), x[3][4] = CMPLX(-INFINITY, NAN), x[5][6] = INFINITY;
  for (int i = 0; i < 6; i++) complexes(N, alphas[i]);
  substitute(N);
}
