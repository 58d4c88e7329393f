// A time loop over arrays of 3 KB, on the heap and global, with their size on the same page as one
// of them, moves nothing at each step.
// expect: device
// min-kernels: 200
// max-bytes-moved: 20000
#include <stdio.h>
#include <stdlib.h>
enum { N = 375 };
static struct Field {
  int n;
  double values[N];
} field = {N};
static void step(struct Field *f, double *other) {
#pragma omp parallel for
  for (int i = 0; i < f->n; i++) other[i] += f->values[f->n - 1 - i];
  f = &field;
#pragma omp parallel for
  for (int i = 1; i < f->n; i++) f->values[i] = i % 3 + (other[i - 1] > 5);
}
int main(void) {
  double *other = calloc(N, sizeof *other);
  for (int t = 0; t < 100; t++) step(&field, other);
  printf("%g %g\n", other[7], field.values[N - 1]);
  free(other);
}
