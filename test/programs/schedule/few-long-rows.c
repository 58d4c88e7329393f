// Three long rows, whose teams span blocks, and many short ones. The tail of an unrolled loop.
// expect: device
// min-kernels: 3
// max-kernels: 3
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>

static void centre(int rows, int n, int *a, long *sums) {
#pragma omp parallel for
  for (int i = 0; i < rows; i++) {
    long sum = 0;
    for (int j = 0; j < n; j++) sum += a[i * n + j];
    sums[i] = sum;
    for (int j = 0; j < n; j++) a[i * n + j] -= sum / n;
  }
}

int main(void) {
  const int count = 2400002;
  int *a = malloc(count * sizeof *a), k;
  long sums[1000];
#pragma looplift
  for (k = 0; k + 3 < count; k += 4) a[k] = k % 91, a[k + 1] = 1, a[k + 2] = 2, a[k + 3] = k % 5;
  for (; k < count; k++) a[k] = 7;
  centre(3, 800000, a, sums);
  printf("%ld %ld\n", sums[0], sums[2]);
  centre(1000, 900, a, sums);
  printf("%ld %ld %d %d\n", sums[0], sums[999], a[5], a[count - 1]);
  free(a);
}
