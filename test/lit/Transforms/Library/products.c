// RUN: looplift %s -o %t.cu --explain 2>&1 | FileCheck %s --implicit-check-not=library-call]
// Each product is followed by look-alikes, which must not reach a library.

void gemm(int n, double alpha, double *c, const double *a, const double *b) {
#pragma looplift
  // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} runs as cuBLAS gemm [library-call]
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++) c[j * n + i] -= b[j * n + k] * alpha * a[i * n + k];
}

void threeFactors(int n, double *c, const double *a, const double *b, const double *w) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} are not exactly two [near-miss]
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * w[k] * b[k * n + j];
}

void convolution(int n, double *c, const double *a, const double *b) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} one axis of 'a', as in a convolution [near-miss]
      for (int k = 0; k < n; k++) c[i * n + j] += a[i + k] * b[k * n + j];
}

void gathered(int n, double *c, const double *a, const double *b, const int *pick) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} 'k' does not step evenly through 'b' [near-miss]
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[pick[k] * n + j];
}

void banded(int n, double *c, const double *a, const double *b) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} neither a box nor a triangle [near-miss]
      for (int k = i; k < i + 9; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

void widerSum(int n, double *c, const float *a, const float *b) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} elements of one type [near-miss]
      for (int k = 0; k < n; k++) c[i * n + j] += (double)a[i * n + k] * b[k * n + j];
}

void tiny(int n, double c[][3], const double a[][3], const double b[3][3]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 3; j++)
      // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} shorter than 8 [near-miss]
      for (int k = 0; k < 3; k++) c[i][j] += a[i][k] * b[k][j];
}

void batched(int m, int n, float c[][n][n], const float a[][n][n], const float b[][n][n],
             const int *pick) {
#pragma looplift
  // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} runs as batched cuBLAS gemm [library-call]
  for (int p = 0; p < m; p++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[p][i][j] += a[p][i][k] * b[p][k][j];
#pragma looplift
  for (int p = 0; p < m; p++)
    // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} runs as batched or grouped cuBLAS gemm [library-call]
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[pick[p]][i][j] += a[p][i][k] * b[0][k][j];
#pragma looplift
  for (int p = 0; p < m; p++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} [near-miss]
        for (int k = 0; k < n; k++) c[p][i][j] += c[pick[p]][i][k] * b[0][k][j];
}

void tensor(int n, double c[][n][n], const double a[][n][n], const double b[][n][n][n]) {
#pragma looplift
  // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} runs as cuBLAS gemm [library-call]
  for (int i = 0; i < n; i++)
    for (int p = 0; p < n; p++)
      for (int q = 0; q < n; q++)
        for (int k = 0; k < n; k++)
          for (int l = 0; l < n; l++) c[p][i][q] += a[k][i][l] * b[l][q][k][p];
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int p = 0; p < n; p++)
      for (int q = 0; q < n; q++)
        // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} 'q' moves through fewer than two of its arrays [near-miss]
        for (int k = 0; k < 7; k++) c[p][i][q] += a[k][i][0] * b[0][0][k][p];
}

void gemv(int m, int n, double *y, const double *a, const double *x) {
#pragma looplift
  // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} runs as cuBLAS gemv{{.*}} [library-call]
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) y[j] += a[i * n + j] * x[i];
#pragma looplift
  // CHECK-DAG: products.c:[[@LINE+1]]:{{.*}} a row of threads for each 'i'
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[i + j];
}
