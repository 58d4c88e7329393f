// Subscripts and trip counts that do not fit an int. Too slow for the emulated device.
// expect: device
// min-kernels: 3
// max-host-fallbacks: 0
// max-bytes-moved: 50000000
// skip-limits: it would only repeat the original's slow run on the host
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const int rows = 46400, columns = 46400;
  const long n = (long)rows * columns;
  unsigned char *a = malloc(n);
  if (!a) return 1;

#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = (unsigned char)(i + (i >> 13) + (i >> 29));

  // Each counter fits an int, but the subscript does not.
#pragma looplift
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) a[(long)i * columns + j] += (unsigned char)(i ^ j);

  unsigned long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += a[i] * (unsigned long)(i >> 20);

  printf("%lu %d %d %d\n", sum, a[5], a[(1L << 31) + 5], a[n - 1]);
  free(a);
}
