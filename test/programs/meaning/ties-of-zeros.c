// A minimum or maximum whose best terms are +0 and -0 ends with the zero that its comparison keeps.
// expect: device
// max-host-fallbacks: 0
#include <math.h>
#include <stdio.h>
enum { N = 40000, ROWS = 100, WIDTH = N / ROWS, BINS = 50 };
static double x[N], running[N], best[ROWS];
static int bin[N];

static void show(const double *values, int count) {
  unsigned long hash = 0;
  for (int i = 0; i < count; i++)
    hash = hash * 31 + (isnan(values[i]) ? 5 : 2 * (long)values[i] + !!signbit(values[i]));
  printf(" %lu", hash);
}

static void first(double start) {
  double m = start;
#pragma looplift
  for (int i = 0; i < N; i++)
    if (x[i] > m) m = x[i];
  printf("%g", m);
  m = start;
#pragma looplift
  for (int i = 0; i < N; i++) {
    if (x[i] > m) m = x[i];
    running[i] = m;
  }
  show(running, N);
  for (int b = 0; b < BINS; b++) best[b] = start;
#pragma looplift
  for (int i = 0; i < N; i++)
    if (x[i] > best[bin[i]]) best[bin[i]] = x[i];
  show(best, BINS);
}

static void last(double start) {
  double m = -start;
#pragma looplift
  for (int i = 0; i < N; i++)
    if (-x[i] <= m) m = -x[i];
  printf(" %g", m);
  m = start;
#pragma looplift
  for (int i = 0; i < N; i++) {
    if (x[i] >= m) m = x[i];
    running[i] = m;
  }
  show(running, N);
  m = start;
#pragma looplift
  for (int i = 0; i < N; i++)
    if (fabs(x[i]) * 0 >= m) m = fabs(x[i]) * 0;
  printf(" %g", m);
}

static void restarting(double start) {
  double m = start;
#pragma looplift
  for (int i = 0; i < N; i++) m = m > x[i] ? m : x[i];
  printf(" %g", m);
#pragma omp parallel for
  for (int r = 0; r < ROWS; r++) {
    double own = start;
    for (int j = 0; j < WIDTH; j++) own = own >= x[r * WIDTH + j] ? own : x[r * WIDTH + j];
    best[r] = own;
  }
  show(best, ROWS);
  m = start;
#pragma looplift
  for (int i = 0; i < N; i++) {
    m = m > x[i] ? m : x[i];
    running[i] = m;
  }
  show(running, N);
}

int main(void) {
  const double starts[] = {-5, 0.0, -0.0};
  unsigned state = 1;
  for (int round = 0; round < 12; round++) {
    for (int i = 0; i < N; i++) {
      state = state * 1664525 + 1013904223;
      const unsigned draw = state >> 24;
      x[i] = draw < 2 ? 0.0 : draw < 4 && round != 5 ? -0.0 : -1.0 - draw % 3;
      bin[i] = (state >> 8) % BINS;
    }
    if (round % 4 == 3) x[N / 3] = NAN;
    first(starts[round % 3]);
    last(starts[round % 3]);
    restarting(starts[round % 3]);
    printf("\n");
  }
}
