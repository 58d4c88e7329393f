// A workspace gets a part for each iteration, unless one reads what another left.
// RUN: looplift %s --print-after=expand 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "reverses"
// CHECK: store %a[{{.*}} = %work_all[i64(%i)][
void reverses(int n, int m, double a[][64], double *work) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) work[j] = a[i][j];
    for (int j = 0; j < m; j++) a[i][j] = work[m - 1 - j];
  }
}

// CHECK-LABEL: region "carries"
// CHECK-NOT: work_all
void carries(int n, int m, double a[][64], double *work) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) work[j] += a[i][j];
    for (int j = 0; j < m; j++) a[i][j] = work[m - 1 - j];
  }
}
