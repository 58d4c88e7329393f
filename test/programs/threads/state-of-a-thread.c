// What a thread carries from one iteration to the next keeps its order: seeds, cursors and sums.
// expect: device
// flags: -fopenmp
// min-kernels: 9
// max-host-fallbacks: 0
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 2001, Threads = 4 };
static int out[N], lists[Threads][N], counts[Threads], latest[Threads];
static unsigned seeds[Threads * 16];
static unsigned state = 7;
#pragma omp threadprivate(state)
static _Thread_local long visits[3];

static unsigned next(void) { return state = state * 1664525 + 1013904223; }

static void show(const char *what) {
  unsigned long digest = 0;
  for (int i = 0; i < N; i++) digest = digest * 31 + out[i] + lists[i % Threads][i / Threads];
  for (int t = 0; t < Threads; t++) digest = digest * 31 + counts[t] + latest[t] + seeds[16 * t];
  printf("%s %lu\n", what, digest);
}

int main(void) {
#pragma omp parallel for num_threads(Threads)
  for (int i = 0; i < N; i++) out[i] = rand_r(&seeds[16 * omp_get_thread_num()]) % 100;
  show("seeds in an array");

#pragma omp parallel num_threads(Threads)
  {
    unsigned seed = 11 + omp_get_thread_num();
#pragma omp for
    for (int i = 0; i < N; i++) out[i] = rand_r(&seed) % 100;
    counts[omp_get_thread_num()] = seed % 1000;
  }
  show("a local seed");

  unsigned seed = 5;
#pragma omp parallel for firstprivate(seed) num_threads(Threads) schedule(static, 7)
  for (int i = 0; i < N; i++) out[i] = (seed = seed * 69069 + 1) >> 20;
  show("a firstprivate seed");

  int window[3] = {1, 2, 3};
#pragma omp parallel for firstprivate(window) num_threads(Threads)
  for (int i = 0; i < N; i++) {
    window[i % 3] = i;
    out[i] = window[0] + window[1] - window[2];
  }
  show("a firstprivate window");

#pragma omp parallel for num_threads(Threads)
  for (int i = 0; i < N; i++) {
    out[i] = next() >> 24;
    visits[i % 3]++;
  }
#pragma omp parallel num_threads(Threads) copyin(state)
  {
    int me = omp_get_thread_num();
#pragma omp for
    for (int i = 0; i < N; i++) out[i] += next() >> 28;
    counts[me] = state % 977 + visits[1];
  }
  show("thread-local state");

#pragma omp parallel num_threads(Threads)
  {
    int me = omp_get_thread_num(), *end = lists[me], found = 0;
#pragma omp for schedule(static)
    for (int i = 0; i < N; i++)
      if (out[i] % 3 == 0) *end++ = i, found++;
    counts[me] = (int)(end - lists[me]) + 1000 * found;
  }
  show("a cursor");

#pragma omp parallel for num_threads(Threads)
  for (int i = 0; i < N; i++)
    if (out[i] % 5 == 0) latest[omp_get_thread_num()] = i;
  show("the last store");

#pragma omp parallel for num_threads(Threads)
  for (int i = 0; i < N; i++) out[i] = counts[omp_get_thread_num()] += i % 4;
  show("a sum that is read");
}
