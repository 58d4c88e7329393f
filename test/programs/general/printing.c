// Output comes in the order of the iterations, once, however often the launch starts again.
// expect: device
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>
enum { N = 90 };

static void describe(FILE *to, int i, const char *name) { fprintf(to, "%3d%% %-6s|%c", i, name, 'a' + i % 26); }

int main(void) {
  char *names[N];
  double *values = malloc(N * sizeof *values);
  for (int i = 0; i < N; i++) sprintf(names[i] = malloc(8), "n%d", i * i);
  puts("before");
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    values[i] = i / 8.0;
    if (i % 7 == 0) printf("%d: %.3f %g %lu\n", i, values[i], (float)i, 1UL << i % 64);
  }
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    describe(stdout, i, names[i]);
    for (int k = 0; k < i % 3; k++) putchar('*');
    puts(names[N - 1 - i]);
    fflush(stdout);
  }
  printf("after %g\n", values[N - 1]);
}
