// Only an array that is wholly written first needs no upload.
// RUN: looplift %s --print-after=footprints 2>/dev/null | FileCheck %s

// CHECK-LABEL: region fills
// CHECK-DAG: reads perhaps a[0 .. n + 1L]
// CHECK-DAG: overwrites b[0 .. n]
// CHECK-DAG: writes perhaps c[0 .. n]
// CHECK-DAG: reads perhaps d[?]
void fills(int n, const int *a, int *b, int *c, const int *d) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    b[i] = a[i] + a[i + 1];
    if (a[i]) c[i] = d[a[i]];
  }
}
