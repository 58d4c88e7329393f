#include "vectors.h"

void scaleAndAdd(int n, double factor, const double *x, double *y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] += factor * x[i];
}
