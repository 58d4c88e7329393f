// Times each operation with its data on the device, and checks what it computed.
#include "benchmarks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 5, SAMPLES = 64, VECTOR = 1 << 28, GRID = 8192, STEPS = 100, MATRIX = 4096 };

static double milliseconds(void) {
  struct timespec now;
  finish();
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// Prints the median of all runs but the first, which warms up.
static void report(const char *name, const double *clock, int right) {
  double sorted[RUNS];
  for (int run = 0; run < RUNS; run++) {
    const double time = clock[run + 2] - clock[run + 1];
    int at = run;
    for (; at > 0 && sorted[at - 1] > time; at--) sorted[at] = sorted[at - 1];
    sorted[at] = time;
  }
  printf("%s %.3f %s\n", name, sorted[RUNS / 2], right ? "right" : "wrong");
}

static double *filled(long count, int period) {
  double *array = allocate(count);
  fill(array, count, period);
  return array;
}

// Spread from the first of `count` indices to the last.
static long sampleIndex(int sample, long count) { return (count - 1) * sample / (SAMPLES - 1); }

static void timeVectors(void) {
  double *a = filled(VECTOR, 3), *b = filled(VECTOR, 7), *c = filled(VECTOR, 5);
  double clock[RUNS + 2] = {0};
  for (int run = 0; run <= RUNS; run++) {
    triad(VECTOR, a, b, c, 3);
    clock[run + 1] = milliseconds();
  }
  int right = 1;
  for (int sample = 0; sample < SAMPLES; sample++) {
    const long i = sampleIndex(sample, VECTOR);
    right &= element(a, i) == (double)(i % 7 + 3 * (i % 5));
  }
  report("triad", clock, right);

  long expected = 0;
  for (long i = 0; i < 35; i++) expected += i % 7 * (i % 5) * ((VECTOR - i + 34) / 35);
  right = 1;
  for (int run = 0; run <= RUNS; run++) {
    right &= dot(VECTOR, b, c) == (double)expected;
    clock[run + 1] = milliseconds();
  }
  report("dot", clock, right);
  release(a, VECTOR);
  release(b, VECTOR);
  release(c, VECTOR);
}

// Far from the edges the grid keeps the period that it was filled with, so one period is enough.
static double jacobiInterior(long index, int steps) {
  double last[251], next[251];
  for (int i = 0; i < 251; i++) last[i] = i;
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < 251; i++)
      next[i] = 0.25 * (last[(i + 251 - GRID % 251) % 251] + last[(i + GRID) % 251] +
                        last[(i + 250) % 251] + last[(i + 1) % 251]);
    for (int i = 0; i < 251; i++) last[i] = next[i];
  }
  return last[index % 251];
}

static void timeJacobi(void) {
  const long count = (long)GRID * GRID;
  double *a = filled(count, 251), *b = filled(count, 251);
  double clock[RUNS + 2] = {0};
  for (int run = 0; run <= RUNS; run++) {
    for (int step = 0; step < STEPS; step += 2) {
      jacobiStep(GRID, b, a);
      jacobiStep(GRID, a, b);
    }
    clock[run + 1] = milliseconds();
  }
  const int steps = STEPS * (RUNS + 1);
  int right = element(a, GRID) == GRID % 251;
  for (int sample = 0; sample < SAMPLES; sample++) {
    const long i = (steps + 1 + sampleIndex(sample, GRID - 2 * steps - 2)) * (GRID + 1);
    right &= fabs(element(a, i) - jacobiInterior(i, steps)) < 1e-9;
  }
  report("jacobi", clock, right);
  release(a, count);
  release(b, count);
}

static void timeGemm(void) {
  const long count = (long)MATRIX * MATRIX;
  double *a = filled(count, 11), *b = filled(count, 19), *c = filled(count, 3);
  double clock[RUNS + 2] = {0};
  for (int run = 0; run <= RUNS; run++) {
    gemm(MATRIX, c, a, b);
    clock[run + 1] = milliseconds();
  }
  int right = 1;
  for (int sample = 0; sample < SAMPLES; sample++) {
    const long i = sampleIndex(sample, MATRIX), j = i * 37 % MATRIX;
    long expected = 0;
    for (long k = 0; k < MATRIX; k++) expected += (i * MATRIX + k) % 11 * ((k * MATRIX + j) % 19);
    right &= element(c, i * MATRIX + j) == (double)expected;
  }
  report("gemm", clock, right);
  release(a, count);
  release(b, count);
  release(c, count);
}

int main(void) {
  timeVectors();
  timeJacobi();
  timeGemm();
  return EXIT_SUCCESS;
}
