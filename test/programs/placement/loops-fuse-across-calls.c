// Loops in callees, under conditions and in a parallel region share one launch. A dot product feeds
// an update with no download.
// expect: device
// flags: -fopenmp
// max-kernels: 220
// max-bytes-moved: 5000
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>

static void scale(long *to, const long *from, long by, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) to[i] = by * from[i] % 1009;
}

static void limit(long *values, long least, long most, int n) {
#pragma omp parallel
  {
    if (least != 0) {
#pragma omp for nowait
      for (int i = 0; i < n; i++)
        if (values[i] < least) values[i] = least;
    }
#pragma omp for
    for (int i = 0; i < n; i++)
      if (values[i] > most) values[i] = most;
  }
}

static long dot(const long *x, const long *y, int n) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

static void add(long *to, long factor, const long *from, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) to[i] += factor * from[i] + i;
}

int main(int argc, char **argv) {
  const int n = 500 + argc;
  long *x = calloc(n, sizeof *x), *y = calloc(n, sizeof *y);
  for (int step = 0; step < 100; step++) {
    scale(y, x, step, n);
    limit(y, step % 2 * 100, 900, n);
    const long norm = dot(y, y, n) % 17;
    add(x, norm, y, n);
  }
  printf("%ld\n", dot(x, y, n));
  free(x), free(y);
}
