// A private array moves into a loop whose iterations each set what they read of it.
// RUN: looplift %s --print-after=sink -- -fopenmp 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "recurs"
// CHECK-NOT: assume
// CHECK: for %j
// CHECK-NEXT: declare %t
void recurs(int n, double a[][64][64]) {
#pragma omp parallel for
  for (int k = 0; k < n; k++) {
    double t[64];
    for (int j = 0; j < n; j++) {
      t[0] = j;
      for (int i = 1; i < n; i++) a[k][j][i] = t[i] = t[i - 1] * a[k][j][i];
    }
  }
}

// Other sizes would read elements that nothing has set.
// CHECK-LABEL: region "has_two_sizes"
// CHECK: assume {{.*}}%m
// CHECK: for %j
// CHECK-NEXT: declare %t
void has_two_sizes(int n, int m, double a[][64][64]) {
#pragma omp parallel for
  for (int k = 0; k < n; k++) {
    double t[64];
    for (int j = 0; j < n; j++) {
      for (int i = 0; i < n; i++) t[i] = a[k][j][i];
      for (int i = 0; i < m; i++) a[k][j][i] = t[i + 1];
    }
  }
}

// CHECK-LABEL: region "keeps_first_row"
// CHECK: declare %t
// CHECK-NEXT: for %j
void keeps_first_row(int n, int m, double a[][64][64]) {
#pragma omp parallel for
  for (int k = 0; k < n; k++) {
    double t[64];
    for (int j = 0; j < n; j++) {
      if (j == 0)
        for (int i = 0; i < 64; i++) t[i] = a[k][j][i];
      for (int i = 0; i < n; i++) t[i] = a[k][j][i];
      for (int i = 0; i < m; i++) a[k][j][i] = t[i + 1];
    }
  }
}

// CHECK-LABEL: region "sets_some"
// CHECK: declare %t
// CHECK-NEXT: for %j
void sets_some(int n, double a[][64][64]) {
#pragma omp parallel for
  for (int k = 0; k < n; k++) {
    double t[64];
    for (int j = 0; j < n; j++) {
      for (int i = 0; i < n; i++)
        if (a[k][j][i] > 0) t[i] = a[k][j][i];
      for (int i = 0; i < n; i++) a[k][j][i] = t[i];
    }
  }
}
