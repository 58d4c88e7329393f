// The results of a user's function are seen though its name starts with acc_.
// expect: device
#include <stdio.h>
#include <stdlib.h>
void acc_step(double *a, int n, double s);
int main(void) {
  double *a = calloc(1000, sizeof *a), s = 0;
  for (int t = 0; t < 3; t++) {
    acc_step(a, 1000, t);
    s += a[5];
  }
  printf("%g\n", s);
  free(a);
}
