// RUN: looplift %s --print-after=prepare | FileCheck %s
// RUN: looplift %s -o %t.cu --explain 2>&1 | FileCheck %s --check-prefix=NOTE

// CHECK-LABEL: region "syrk"
// CHECK-NOT: map
// CHECK: contraction (%i
// CHECK-SAME: beta %beta
// NOTE: runs as cuBLAS syrk
void syrk(int n, double beta, double c[][n], const double a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      c[i][j] *= beta;
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * a[j][k];
    }
}

// The scaling covers more than the triangle, and the inputs differ.
// CHECK-LABEL: region "notSyrk"
// CHECK: map
// CHECK: contraction {{.*}} c %c[{{.*}} alpha 1.0
// NOTE: runs as cuBLAS gemm on one triangle
void notSyrk(int n, double beta, double c[][n], const double a[][n], const double b[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) c[i][j] *= beta;
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[j][k];
  }
}

// CHECK-LABEL: region "syr2k"
// CHECK: contraction {{.*}} variant Mirrored
// CHECK-NOT: contraction
// NOTE: runs as cuBLAS syr2k
void syr2k(int n, double c[][n], const double a[][n], const double b[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[k][i] * b[k][j] + a[k][j] * b[k][i];
}

// CHECK-LABEL: region "skew"
// CHECK-COUNT-2: contraction (%i
void skew(int n, double c[][n], const double a[][n], const double b[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[k][i] * b[k][j] - a[k][j] * b[k][i];
}

// CHECK-LABEL: region "symm"
// CHECK-NOT: map
// CHECK: contraction {{.*}} variant Symmetric replaces
// NOTE: runs as cuBLAS symm
void symm(int n, double c[][n], const double a[][n], const double b[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] = a[i][i] * b[i][j];
      for (int k = 0; k < i; k++) c[i][j] += a[i][k] * b[k][j];
      for (int k = i + 1; k < n; k++) c[i][j] += a[k][i] * b[k][j];
    }
}

// CHECK-LABEL: region "diagonalTwice"
// CHECK-COUNT-2: contraction (%i
// NOTE: runs as cuBLAS trmm
void diagonalTwice(int n, double c[][n], const double a[][n], const double b[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k <= i; k++) c[i][j] += a[i][k] * b[k][j];
      for (int k = i; k < n; k++) c[i][j] += a[k][i] * b[k][j];
    }
}

// CHECK-LABEL: region "trmmInPlace"
// CHECK: contraction (%i
// NOTE: runs as cuBLAS trmm
void trmmInPlace(int n, double b[][n], const double a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = i + 1; k < n; k++) b[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: region "readsNewRows"
// CHECK-NOT: {{ triangle }}
// NOTE: it may multiply elements that it has written [near-miss]
void readsNewRows(int n, double b[][n], const double a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < i; k++) b[i][j] += a[i][k] * b[k][j];
}
