// A shared loop may walk a diagonal with one flat subscript, of stride n - 1.
// expect: device
// flags: -fopenmp
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 63 + argc;
  long *cost = malloc(sizeof(long) * n * n);
#pragma omp parallel for
  for (int k = 0; k < n * n; k++) cost[k] = k % 3;
#pragma omp parallel
  for (int d = 2; d <= 2 * (n - 1); d++) {
#pragma omp for
    for (int r = d < n ? 1 : d - n + 1; r <= (d <= n ? d - 1 : n - 1); r++)
      cost[d + r * (n - 1)] = (cost[d + r * (n - 1) - 1] + cost[d + r * (n - 1) - n]) % 997;
  }
  printf("%ld\n", cost[n * n - 1]);
}
