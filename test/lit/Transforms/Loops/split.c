// A loop splits at the one iteration that the others read.
// RUN: looplift %s --print-after=split 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "pivots"
// CHECK: store %a[i64(%k)] = %a[i64(%k)] + %a[i64(%k)]
void pivots(int n, int k, int *a) {
#pragma looplift
  for (int i = 0; i < n; i++) a[i] += a[k];
}

// CHECK-LABEL: region "readsElsewhere"
// CHECK-COUNT-1: for %i{{[.0-9]*}} in
// CHECK-NOT: store %a[i64(%k)]
void readsElsewhere(int n, int k, int *a, const int *b) {
#pragma looplift
  for (int i = 0; i < n; i++) a[i] += b[k];
}
