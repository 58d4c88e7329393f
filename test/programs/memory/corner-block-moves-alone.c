// A host loop over one small corner block does not move the whole matrix at each step.
// expect: device
// max-bytes-moved: 1500000
// flags: -fopenmp
// "looplift off" stands in for the cost model, which keeps this block on the host under auto.
#include <stdio.h>
#include <stdlib.h>
enum { Block = 8 };

static void pivot(int *m, int n, int at) {
#pragma looplift off
  for (int i = 1; i < Block; i++)
    for (int j = 0; j < Block; j++) m[(at + i) * n + at + j] ^= m[(at + i - 1) * n + at + j];
}

int main(int argc, char **argv) {
  int n = 255 + argc, *m = malloc(sizeof(int) * n * n);
  for (int i = 0; i < n * n; i++) m[i] = i % 29;
  for (int at = 0; at + Block < n; at += Block) {
    pivot(m, n, at);
#pragma omp parallel for
    for (int i = at + Block; i < n; i++)
      for (int j = at + Block; j < n; j++) m[i * n + j] ^= m[i * n + at] + m[at * n + j];
  }
  long total = 0;
  for (int i = 0; i < n * n; i++) total += m[i] % 1000;
  printf("%ld\n", total);
  free(m);
}
