// RUN: looplift %s --print-after=prepare | FileCheck %s

// CHECK-LABEL: region "forward"
// CHECK: triangular-solve (%i in 0 .. i64(%n), %k in 0 .. i64(%n)) {{.*}} triangle 1 0 offset -1 @
void forward(int n, double *x, const double a[][n], const double *b) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = 0; k < i; k++) sum += a[i][k] * x[k];
    x[i] = (b[i] - sum) / a[i][i];
  }
}

// CHECK-LABEL: region "backwardByColumns"
// CHECK: triangular-solve {{.*}} unit
void backwardByColumns(int n, int m, float x[][m], const float a[][n]) {
#pragma looplift
  for (int k = n - 1; k >= 0; k--)
    for (int i = 0; i < k; i++)
      for (int j = 0; j < m; j++) x[i][j] -= a[i][k] * x[k][j];
}

// CHECK-LABEL: region "dividesFirst"
// CHECK: store %x[{{.*}} / %a[
// CHECK: triangular-solve {{.*}} unit
void dividesFirst(int n, double *x, const double a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    x[i] /= a[i][i];
    for (int k = 0; k < i; k++) x[i] -= a[i][k] * x[k];
  }
}

// CHECK-LABEL: region "otherDivisor"
// CHECK-NOT: triangular-solve
void otherDivisor(int n, double *x, const double a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < i; k++) x[i] -= a[i][k] * x[k];
    x[i] /= a[i][0];
  }
}

// CHECK-LABEL: region "skipsFirstDivision"
// CHECK-NOT: triangular-solve
void skipsFirstDivision(int n, double *x, const double a[][n]) {
#pragma looplift
  for (int i = 1; i < n; i++) {
    for (int k = 0; k < i; k++) x[i] -= a[i][k] * x[k];
    x[i] /= a[i][i];
  }
}

// CHECK-LABEL: region "wrongWay"
// CHECK-NOT: triangular-solve
void wrongWay(int n, int m, double x[][m], const double a[][n]) {
#pragma looplift
  for (int i = n - 1; i >= 0; i--)
    for (int k = 0; k < i; k++)
      for (int j = 0; j < m; j++) x[i][j] -= a[i][k] * x[k][j];
}
