// Loops that append through a running count are scans. Their near misses keep their meaning.
// expect: device
// flags: -fopenmp
#include <stdio.h>
#include <stdlib.h>

enum { N = 3000 };
static int value[N], out[4 * N + 4], other[N];
static struct {
  double x;
  int from;
} items[N];

static void refill(int salt) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) value[i] = (i * i + salt) % 23;
}

static void show(long count) {
  unsigned long digest = count;
  for (int i = 0; i < 4 * N + 4; i++) digest = digest * 31 + out[i] + other[i % N] + items[i % N].from;
  printf("%lu\n", digest);
}

int main(int argc, char **argv) {
  int n = 0;
  refill(argc);
  for (int i = 0; i < N; i++)
    if (value[i] > 11) out[n++] = i;
  show(n);

  refill(2), n = -1;
  for (int i = 0; i < N; i++)
    if (value[i] % 3 == 0) out[++n] = value[i];
  show(n);

  refill(3), n = 0;
  for (int i = 0; i < N; i++)
    if (value[i] < 5) {
      out[3 * n + 2] = i, out[3 * n] = value[i], out[3 * n + 1] = -i;
      items[n].x = i, items[n].from = i, other[n] = i;
      n++;
    }
  show(n);

  refill(4), n = 0;
  for (int i = 0; i < N; i++) {
    out[n++] = i;
    for (int k = 0; k < value[i] % 4; k++)
      if (value[(i + k) % N] != 7) out[n++] = k;
  }
  show(n);

  // A store that the count may not pass.
  refill(5), n = 0;
  for (int i = 0; i < N; i++) {
    out[n] = i;
    n += value[i] > 11;
  }
  show(n);

  // Each reaches into the next one's place.
  refill(6), n = 0;
  for (int i = 0; i < N; i++)
    if (value[i] > 3) out[n] = i, out[n + 1] = -i, n++;
  show(n);

  // A stack.
  refill(7), n = 2 * N;
  for (int i = 0; i < N; i++)
    if (value[i] > 9) out[n++] = i;
    else n--;
  show(n);

  // In place.
  refill(8), n = 0;
  for (int i = 0; i < N; i++)
    if (value[i] % 2) value[n++] = value[i];
  show(n + value[n / 2]);

  // The count may fall, where the inner loop does not run.
  refill(9), n = 2 * N;
  for (int i = 0; i < N; i++) {
    const int length = value[i] % 3 - 1;
    for (int k = 0; k < length; k++) out[n + k] = i;
    n += length;
  }
  show(n);
}
