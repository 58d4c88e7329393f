// Histograms that fit in shared memory and one that does not, with bins that start anywhere.
// expect: device
// min-kernels: 3
// max-kernels: 3
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>

static long classify(int n, const int *key, int bins, long *counts, double *sums) {
  long odd = 0;
#pragma omp parallel for reduction(+ : odd)
  for (int i = 0; i < n; i++) {
    const int bin = key[i] % bins * 2;
#pragma omp atomic
    counts[bin]++;
#pragma omp atomic
    sums[bin] -= i % 7;
    odd += key[i] & 1;
  }
  return odd;
}

int main(void) {
  enum { COUNT = 600011 };
  int *key = malloc(COUNT * sizeof *key);
  unsigned state = 1;
  for (int i = 0; i < COUNT; i++) key[i] = ((state = state * 1664525 + 1013904223) >> 12) - 500000;
  const int sizes[] = {1, 77, 30000};
  for (int size = 0; size < 3; size++) {
    const int bins = sizes[size];
    long *counts = calloc(4 * bins, sizeof *counts);
    double *sums = malloc(4 * bins * sizeof *sums);
    // Bins that nothing is added to keep their sign.
    for (int i = 0; i < 4 * bins; i++) sums[i] = -0.0;
    unsigned long check = classify(COUNT, key, bins, counts + 2 * bins, sums + 2 * bins);
    for (int i = 0; i < 4 * bins; i++) check = check * 1000003 + counts[i] * 31 + (long)sums[i];
    printf("%lx %g\n", check, sums[1]);
    free(counts), free(sums);
  }
  free(key);
}
