// RUN: looplift %s --print-after=prepare | FileCheck %s

// CHECK-LABEL: region forward
// CHECK: contract Solve (i in 0 .. n) (k in 0 .. n) triangle(k, i, -1)
void forward(int n, double *x, const double a[][n], const double *b) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = 0; k < i; k++) sum += a[i][k] * x[k];
    x[i] = (b[i] - sum) / a[i][i];
  }
}

// CHECK-LABEL: region backwardByColumns
// CHECK: contract UnitSolve {{.*}} (j in 0 .. m) triangle(i,
void backwardByColumns(int n, int m, float x[][m], const float a[][n]) {
#pragma looplift
  for (int k = n - 1; k >= 0; k--)
    for (int i = 0; i < k; i++)
      for (int j = 0; j < m; j++) x[i][j] -= a[i][k] * x[k][j];
}

// CHECK-LABEL: region dividesFirst
// CHECK: x[i] /= a[i][i]
// CHECK-NEXT: contract UnitSolve
void dividesFirst(int n, double *x, const double a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    x[i] /= a[i][i];
    for (int k = 0; k < i; k++) x[i] -= a[i][k] * x[k];
  }
}

// CHECK-LABEL: region otherDivisor
// CHECK-NOT: Solve
void otherDivisor(int n, double *x, const double a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < i; k++) x[i] -= a[i][k] * x[k];
    x[i] /= a[i][0];
  }
}

// CHECK-LABEL: region skipsFirstDivision
// CHECK-NOT: Solve
void skipsFirstDivision(int n, double *x, const double a[][n]) {
#pragma looplift
  for (int i = 1; i < n; i++) {
    for (int k = 0; k < i; k++) x[i] -= a[i][k] * x[k];
    x[i] /= a[i][i];
  }
}

// CHECK-LABEL: region wrongWay
// CHECK-NOT: Solve
void wrongWay(int n, int m, double x[][m], const double a[][n]) {
#pragma looplift
  for (int i = n - 1; i >= 0; i--)
    for (int k = 0; k < i; k++)
      for (int j = 0; j < m; j++) x[i][j] -= a[i][k] * x[k][j];
}
