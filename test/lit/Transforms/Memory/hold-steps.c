// A step of a sweep loads its elements first and stores them last, if they can be told apart.
// RUN: looplift %s --print-after=hold-steps 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "eliminates"
// CHECK: for %j
// CHECK-COUNT-8: declare {{.*}} = %a[
// CHECK-NOT: %a[
// CHECK-COUNT-4: store %a[
void eliminates(int n, double a[][64][4]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++)
      for (int m = 0; m < 4; m++) a[i][j][m] -= a[i][j - 1][m] * a[i][j - 1][3 - m];
}

// CHECK-LABEL: region "may_meet"
// CHECK-NOT: declare {{.*}} = %a[
void may_meet(int n, int at, double a[][64][4]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++)
      for (int m = 0; m < 4; m++) a[i][j][m] -= a[i][j - 1][m] * a[i][at][3 - m];
}
