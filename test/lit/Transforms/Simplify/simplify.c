// Pointers that step with a loop become subscripts, and temporaries move inside it.
// RUN: looplift %s --print-after=simplify 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "steps"
// CHECK: for %i{{[.0-9]*}} in
// CHECK-NEXT: declare %t{{.*}} = %from[i64(%i)]
// CHECK-NEXT: store %to[{{.*}} * 2{{.*}}] = %t{{.*}} * %t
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

// CHECK-LABEL: region "stepsSometimes"
// CHECK: store %k = %k + 1
void stepsSometimes(int n, const int *from, int *to) {
  int k = 0;
#pragma looplift
  for (int i = 0; i < n; i++) {
    to[i] = k;
    if (from[i]) k++;
  }
}
