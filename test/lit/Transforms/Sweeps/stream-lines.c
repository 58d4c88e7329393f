// Few long lines pass through shared memory.
// RUN: looplift %s --print-after=stream-lines 2>/dev/null | FileCheck %s

// Both divisions share one reciprocal. Other sizes keep the plain kernel.
// CHECK-LABEL: region "eliminates"
// CHECK: if i64(%m) <= 16384 && 257 <= i64(%n)
// CHECK: blocks {{.*}}chunks of 64 steps of 32
// A batch of steps tests its quotients once, and runs again if one may be wrong.
// CHECK: "looplift::quickQuotient"{{.*}}"looplift::reciprocal"
// CHECK: if %is_exact
// CHECK: "looplift::divided"{{.*}}"looplift::reciprocal"
// CHECK: map (%i
void eliminates(int m, int n, double p[][n], double q[][n]) {
#pragma looplift
  for (int i = 0; i < m; i++)
    for (int j = 1; j < n; j++) {
      p[i][j] = 1 / (4 - p[i][j - 1]);
      q[i][j] = (q[i][j] + q[i][j - 1]) / (4 - p[i][j - 1]);
    }
}

// The store would come too late for the step after the next.
// CHECK-LABEL: region "readsBack"
// CHECK-NOT: blocks
void readsBack(int m, int n, int a[][n]) {
#pragma looplift
  for (int i = 0; i < m; i++)
    for (int j = 2; j < n; j++) a[i][j] = a[i][j - 2] * 3 + 1;
}

// CHECK-LABEL: region "ragged"
// CHECK-NOT: blocks
void ragged(int n, int a[][n]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 1; j < i; j++) a[i][j] += a[i][j - 1] * 3;
}
