// Each thread hands its own scratch line to an orphaned loop, which is one launch.
// expect: device
// max-kernels: 20
// flags: -fopenmp
#include <stdio.h>
enum { Lines = 256, Length = 32 };
static long source[Lines][Length], result[Lines][Length];

static void butterflies(int length, long *from, long *to) {
  for (int i = 0; i < length / 2; i++) {
    to[2 * i] = from[i] + from[i + length / 2];
    to[2 * i + 1] = from[i] - from[i + length / 2];
  }
}

static void transform(int lines, int length, int rounds, long *ping, long *pong) {
#pragma omp for
  for (int line = 0; line < lines; line++) {
    for (int i = 0; i < length; i++) ping[i] = source[line][i];
    for (int round = 0; round < rounds; round++) {
      butterflies(length, ping, pong);
      butterflies(length, pong, ping);
    }
    for (int i = 0; i < length; i++) result[line][i] = ping[i];
  }
}

int main(void) {
  for (int i = 0; i < Lines * Length; i++) source[i / Length][i % Length] = i * i % 11;
#pragma omp parallel
  {
    long ping[Length], pong[Length];
    transform(Lines, Length, 2, ping, pong);
  }
  long total = 0;
  for (int i = 0; i < Lines * Length; i++) total += result[i / Length][i % Length] * (i % 7);
  printf("%ld\n", total);
}
