// A launcher checks for overlap only if its kernel relies on that, and lets a map work in place.
// RUN: looplift %s -o - | FileCheck %s

// CHECK-LABEL: int looplift_trusted_
// CHECK-NOT: independent
// CHECK: region.start
void trusted(int n, const int *a, int *b) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) b[i] = a[i];
}

// CHECK-LABEL: int looplift_analysed_
// CHECK: region.uses(a, "a", looplift::Reads | looplift::InPlace,
// CHECK: region.uses(c, "c", looplift::Reads, {
// CHECK: !region.independent()
void analysed(int n, const int *a, int *b, const int *c) {
#pragma looplift
  for (int i = 0; i < n; i++) b[i] = a[i] + c[i + 1];
}
