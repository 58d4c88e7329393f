// Neighbouring loops share a kernel, unless an iteration needs another's result.
// RUN: looplift %s --print-after=fuse 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "chain"
// CHECK: map (%i{{[.0-9]*}} in
// CHECK-NEXT: store %b[{{.*}} = %a[{{.*}} * 2.0
// CHECK-NEXT: store %c[{{.*}} = %b[{{.*}} + 1.0
void chain(int n, const double *a, double *b, double *c) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) b[i] = a[i] * 2;
#pragma omp parallel for
  for (int i = 0; i < n; i++) c[i] = b[i] + 1;
}

// CHECK-LABEL: region "shifted"
// CHECK: store %b[{{.*}} = %a[{{.*}} * 2.0
// CHECK: map (%i{{[.0-9]*}} in
void shifted(int n, const double *a, double *b, double *c) {
#pragma looplift
  {
    for (int i = 0; i < n; i++) b[i] = a[i] * 2;
    for (int i = 0; i < n; i++) c[i] = b[i + 1];
  }
}

// CHECK-LABEL: region "underCondition"
// CHECK: map (
// CHECK-NEXT: store %b[
// CHECK-NEXT: if
// CHECK-NEXT: store %c[
void underCondition(int n, int wanted, const double *a, double *b, double *c) {
#pragma looplift
  {
    for (int i = 0; i < n; i++) b[i] = a[i] * 2;
    if (wanted)
      for (int i = 0; i < n; i++) c[i] = b[i] + 1;
  }
}

// The condition needs all of the first loop.
// CHECK-LABEL: region "underResult"
// CHECK: store %b[
// CHECK: if
// CHECK-NEXT: map (
void underResult(int n, const double *a, double *b, double *c) {
#pragma looplift
  {
    for (int i = 0; i < n; i++) b[i] = a[i] * 2;
    if (b[n / 2] > 0)
      for (int i = 0; i < n; i++) c[i] = b[i] + 1;
  }
}
