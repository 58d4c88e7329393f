// Arrays stay on the device across a library call that takes only a number.
// expect: device
// min-kernels: 20
// max-bytes-moved: 100000
#include <stdio.h>
#include <stdlib.h>
double forcing(double time); // foreign.c stands for a library that has never been given a pointer
int main(void) {
  int n = 4096;
  double *a = calloc(n, sizeof *a), sum = 0;
  for (int step = 0; step < 20; step++) {
    double f = forcing(step);
#pragma omp parallel for
    for (int i = 0; i < n; i++) a[i] += f + i % 4;
  }
  for (int i = 0; i < n; i++) sum += a[i];
  printf("%.0f\n", sum);
  free(a);
}
