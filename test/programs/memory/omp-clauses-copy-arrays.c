// OpenMP's own copies and merges of an array agree with kernels.
// expect: device
// flags: -fopenmp
#include <stdio.h>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
static double total(const double *a, int n) {
  double s = 0;
#pragma omp parallel for reduction(+ : s)
  for (int i = 0; i < n; i++) s += a[i];
  return s;
}
static double table[1000];
int main(void) {
  double r = 0, q = 0;
  fill(table, 1000, 1);
#pragma omp parallel firstprivate(table) num_threads(2)
  {
#pragma omp master
    r = table[5];
  }
  fill(table, 1000, 2);
#pragma omp task firstprivate(table) shared(q)
  q = table[5];
#pragma omp taskwait
  fill(table, 1000, 3);
#pragma omp parallel reduction(+ : table) num_threads(2)
  { table[5] += 1; }
  printf("%g %g %g\n", r, q, total(table, 1000));
}
