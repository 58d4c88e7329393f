// Pointers that step with a loop become subscripts, and temporaries move inside it.
// RUN: looplift %s --print-after=simplify 2>/dev/null | FileCheck %s

// CHECK-LABEL: region steps
// CHECK: for i in 0 .. n
// CHECK-NEXT: double t = from[i]
// CHECK-NEXT: to[i * 2L] = t * t
void steps(int n, const double *from, double *to) {
  double t;
#pragma looplift
  {
    double *p = to;
    for (int i = 0; i < n; i++, p += 2) {
      t = from[i];
      *p = t * t;
    }
  }
}

// CHECK-LABEL: region stepsSometimes
// CHECK: k += 1
void stepsSometimes(int n, const int *from, int *to) {
  int k = 0;
#pragma looplift
  for (int i = 0; i < n; i++) {
    to[i] = k;
    if (from[i]) k++;
  }
}
