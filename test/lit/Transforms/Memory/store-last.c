// A point of a map keeps what it sets in registers, so that no load waits for a store.
// RUN: looplift %s --print-after=store-last -- -fopenmp 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "gathers"
// CHECK: %from[{{.*}} + 3]
// CHECK-COUNT-4: store {{%[a-d]\[}}
// The loop as it was written serves arrays that overlap.
// CHECK: if-arrays-overlap
// CHECK: store %a[
// CHECK: %from[{{.*}} + 3]
void gathers(int n, const int *list, const double *from, double *a, double *b, double *c, double *d) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const long at = list[i];
    a[i] = from[at];
    b[i] = from[at + 1];
    c[i] = from[at + 2];
    d[i] = from[at + 3];
  }
}

// An element that a point may leave alone is not stored then.
// CHECK-LABEL: region "flags"
// CHECK: if %b_is_set
// CHECK-NEXT: store %b[
void flags(int n, const int *list, const double *from, double *a, double *b) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const long at = list[i];
    a[i] = from[at];
    if (a[i] > 0) b[i] = 1;
    a[i] += from[at + 1];
    a[i] *= from[at + 2];
    a[i] -= from[at + 3];
  }
}

// CHECK-LABEL: region "may_meet"
// CHECK: store %a[
// CHECK: %from[{{.*}} + 3]
void may_meet(int n, const int *list, const double *from, double (*a)[4]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const long at = list[i];
    a[i][0] = from[at];
    a[i][at % 4] += from[at + 1];
    a[i][0] *= from[at + 2];
    a[i][1] = from[at + 3];
  }
}
