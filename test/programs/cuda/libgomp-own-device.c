// Where libgomp has its nvptx plugin and a GPU, `target data` copies no old data over the results.
// expect: device
// flags: -fopenmp
// output: 2 1000 2000
#include <stdio.h>
#define N 1000
double a[N], b[N];
int main(void) {
  for (int i = 0; i < N; i++) a[i] = 1;
#pragma omp target data map(to : a) map(from : b)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) b[i] = 2 * a[i];
#pragma omp target update from(b)
    printf("%g ", b[0]);
  }
  double s = 0, t = 0;
  for (int i = 0; i < N; i++) s += a[i], t += b[i];
  printf("%g %g\n", s, t);
}
