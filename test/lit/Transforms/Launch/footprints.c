// Only an array that is wholly written first needs no upload.
// RUN: looplift %s --print-after=footprints 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "fills"
// CHECK-DAG: footprint %a reads perhaps (from 0 to i64(%n) + 1)
// CHECK-DAG: footprint %b writes fills overwrites (from 0 to i64(%n))
// CHECK-DAG: footprint %c writes perhaps (from 0 to i64(%n))
// CHECK-DAG: footprint %d reads perhaps ()
void fills(int n, const int *a, int *b, int *c, const int *d) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    b[i] = a[i] + a[i + 1];
    if (a[i]) c[i] = d[a[i]];
  }
}
