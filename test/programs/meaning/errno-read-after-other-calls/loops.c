#include <math.h>

void fill(double *x, int n) {
#pragma looplift
  for (int i = 0; i < n; i++) x[i] = i - 1;
}

void roots(double *x, int n) {
#pragma looplift
  for (int i = 0; i < n; i++) x[i] = sqrt(x[i]);
}
