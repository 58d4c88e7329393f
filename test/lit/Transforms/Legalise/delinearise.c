// Flat subscripts split at their strides.
// RUN: looplift %s --print-after=delinearise 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "padded"
// CHECK: %a[i64(%i) + 1][i64(%j) + 1] = 0.0
void padded(int n, double *a) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[(i + 1) * (n + 2) + j + 1] = 0;
}

// CHECK-LABEL: region "crossesRows"
// CHECK: a[{{[^][]*}}] = 0.0
void crossesRows(int n, double *a) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n * n; j++) a[i * n + j] = 0;
}
