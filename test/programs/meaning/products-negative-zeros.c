// An output that starts as -0 stays so while every term is -0, whichever routine adds the terms.
// expect: blas
// min-library-calls: 23
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
enum { N = 80 };
static double a[N][N], b[N][N], c[N][N];
static double complex x[N][N], y[N][N], z[N][N];
static int picks[] = {1, 0, 1, 3}, places[] = {0, 1, 0, 2};

static void show(const char *name, const void *array, int count) {
  unsigned long hash = 0;
  int negative = 0;
  for (int i = 0; i < count; i++) {
    const double value = ((const double *)array)[i];
    negative += value == 0 && signbit(value);
    hash = hash * 31 + 2 * (long)value + !!signbit(value);
  }
  printf("%s %d %lu\n", name, negative, hash);
}

static void fill(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = i % 5 == 0 ? 0.0 : i % 5 == 1 ? -0.0 : i % 5 == 2 ? j % 2 : 1 + (i + j) % 3;
      b[i][j] = j % 4 == 0 ? -1 - i % 2 : j % 4 == 1 ? 2 : j % 4 == 2 ? -(i % 2 ? 0.0 : 1.0) : 0.0;
      c[i][j] = (i + 2 * j) % 7 < 4 ? -0.0 : (i + j) % 2;
      x[i][j] = CMPLX(a[i][j], 0.0);
      y[i][j] = CMPLX(b[i][j], j % 3 ? 1 : -1);
      z[i][j] = CMPLX(c[i][j], c[i][j]);
    }
}

#define CHECK(name, ...)                                                                           \
  fill();                                                                                          \
  name(__VA_ARGS__);                                                                               \
  show(#name, c, N *N)

static void scaled(int n, double alpha, double beta) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] *= beta;
      for (int k = 0; k < n; k++) c[i][j] += alpha * a[i][k] * b[k][j];
    }
}
static void gram(int n, double alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < n; k++) c[i][j] += alpha * a[i][k] * a[j][k];
}
static void mirrored(int n, double alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += alpha * a[i][k] * b[k][j] + alpha * b[k][i] * a[j][k];
}
static void triangular(int n, double alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k <= i; k++) c[i][j] += alpha * a[i][k] * b[k][j];
}
static void symmetric(int n, double alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k <= i; k++) c[i][j] += alpha * a[i][k] * b[k][j];
      for (int k = i + 1; k < n; k++) c[i][j] += alpha * a[k][i] * b[k][j];
    }
}
static void listed(int n, double alpha) {
#pragma looplift
  for (int q = 0; q < n / 20; q++)
    for (int i = 0; i < 20; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          c[places[q] * 20 + i][j] += alpha * a[picks[q] * 20 + i][k] * b[k][j];
}
static void solved(int n, double diagonal) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = i == j ? diagonal : i % 2 ? 0.0 : -0.0;
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < i; k++) c[i][j] -= a[i][k] * c[k][j];
      c[i][j] /= a[i][i];
    }
}
// These sums start from +0, and reach the output whole.
static void whole(int n, double alpha, double beta) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
      c[i][j] = alpha * sum + beta * c[i][j];
    }
}
static void subtracted(int n) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum -= a[i][k] * b[k][j];
      c[i][j] += sum;
    }
}
static void scaledTwice(int n, double alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum -= a[i][k] * b[k][j];
      c[i][j] += alpha * sum;
    }
}
static void beside(int n, double alpha) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
      c[i][j] = alpha * sum + a[j][i];
    }
}
static void complexes(int n) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) z[i][j] += x[i][k] * y[k][j];
  show("complex", z, 2 * N * N);
}

// Terms that cancel give +0, whatever the sign of alpha.
static void cancelled(int n, double alpha) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = j % 2 ? 1 : -1, b[i][j] = 1;
  scaled(n, alpha, 1);
}

int main(void) {
  for (double alpha = -1; alpha < 2; alpha += 2) {
    CHECK(cancelled, N, alpha);
    CHECK(scaled, N, alpha, 1);
    CHECK(scaled, N, alpha, -2);
    CHECK(scaled, N, alpha, 0);
    CHECK(gram, N, alpha);
    CHECK(mirrored, N, alpha);
    CHECK(triangular, N, alpha);
    CHECK(symmetric, N, alpha);
    CHECK(listed, N, alpha);
    CHECK(solved, N, alpha);
    CHECK(whole, N, alpha, 1);
    CHECK(whole, N, alpha, 0);
    CHECK(whole, N, alpha, -1);
    CHECK(scaledTwice, N, alpha);
    CHECK(beside, N, alpha);
  }
  CHECK(subtracted, N);
  CHECK(complexes, N);
}
