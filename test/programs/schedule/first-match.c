// A search finds its first match on the device, unless its bound runs past the array.
// expect: device
// min-kernels: 3
// max-host-fallbacks: 1
// max-bytes-moved: 21000
#include <stdio.h>
#include <stdlib.h>

static int find(int limit, const int *values, int above, int *value) {
  int at = -1;
#pragma looplift
  for (int i = 0; i < limit; i++) {
    const int twice = 2 * values[i];
    if (twice > above) {
      at = i;
      *value = twice;
      break;
    }
  }
  return at;
}

int main(void) {
  const int n = 5000;
  int *values = malloc(n * sizeof *values), value = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) values[i] = i * 37 % 1009;
  printf("%d\n", find(n, values, 5000, &value));
  printf("%d\n", find(n, values, 2000, &value));
  printf("%d\n", value);
  printf("%d\n", find(1 << 20, values, 2010, &value));
  printf("%d\n", value);
  free(values);
}
