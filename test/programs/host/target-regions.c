// Functions that a target region calls see results too.
// expect: device
// min-kernels: 2
// flags: -fopenmp -foffload=disable
#include <stdio.h>

enum { N = 1000 };
static int a[N], b[N];

static int around(const int *values, int i) { return values[i - 1] + values[i + 1]; }

int main(void) {
#pragma omp target teams map(from : a)
  {
#pragma omp distribute parallel for
    for (int i = 0; i < N; i++) a[i] = i * i;
  }
#pragma omp target teams distribute parallel for map(to : a) map(tofrom : b)
  for (int i = 1; i < N - 1; i++) b[i] = around(a, i);
  printf("%d\n", b[500]);
}
