// A library whose system header has /gcc/ in its path, as on clusters, sees results.
// expect: device
#include "apps/gcc/12/include/plan.h"
#include <stdio.h>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
static double a[1000];
int main(void) {
  plan_make(a);
  fill(a, 1000, 1);
  printf("%g\n", plan_execute());
}
