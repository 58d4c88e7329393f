// Scratch that each iteration fills first, and bins that it only adds to, leave the iterations
// parallel. Later code sees what each thread would have left there.
// expect: device
// flags: -fopenmp
// min-kernels: 7
// max-host-fallbacks: 0
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 3001, Threads = 4, Bins = 9 };
static int key[N + 16], out[N], rows[Threads][5], bins[Threads][Bins];
static int *heap;
static int verbose;

static void show(const char *what) {
  unsigned long digest = 0;
  for (int i = 0; i < N; i++) digest = digest * 31 + out[i];
  for (int i = 0; i < Threads * Bins; i++)
    digest = digest * 31 + rows[i % Threads][i % 5] + bins[i / Bins][i % Bins] + heap[i];
  printf("%s %lu\n", what, digest);
}

int main(int argc, char **argv) {
  (void)argv;
  int width = 8 + argc;
  heap = calloc(Threads * 12, sizeof *heap);
  for (int i = 0; i < N + 16; i++) key[i] = i * i % 101;

#pragma omp parallel for num_threads(Threads) schedule(static, 5)
  for (int i = 0; i < N; i++) {
    int *mine = rows[omp_get_thread_num()];
    for (int k = 0; k < 5; k++) mine[k] = key[i + k];
    out[i] = mine[key[i] % 5];
  }
  show("declared rows");

#pragma omp parallel for num_threads(Threads)
  for (int i = 0; i < N; i++) {
    int *sorted = heap + omp_get_thread_num() * width;
    for (int k = 0; k < width; k++) sorted[k] = key[i + k];
    for (int k = 1; k < width; k++) {
      int value = sorted[k], at = k;
      for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
      sorted[at] = value;
    }
    out[i] = sorted[width / 2];
  }
  show("a median");

  // The last cell is left from an earlier iteration.
#pragma omp parallel for num_threads(Threads)
  for (int i = 0; i < N; i++) {
    int *mine = heap + omp_get_thread_num() * width;
    for (int k = 0; k < width - 1; k++) mine[k] = key[i + k];
    out[i] = mine[width - 1];
    mine[width - 1] = mine[i % 4];
  }
  show("a row that is filled in part");

#pragma omp parallel num_threads(Threads)
  {
    int me = omp_get_thread_num(), *own = malloc(width * sizeof *own);
#pragma omp for
    for (int i = 0; i < N; i++) {
      for (int k = 0; k < width; k++) own[k] = key[i + k] - i;
      out[i] = 0;
      for (int k = 0; k < width; k++) out[i] += own[k] * own[width - 1 - k];
    }
    rows[me][0] = own[1];
    free(own);
  }
  show("an allocation of each thread");

#pragma omp parallel for num_threads(Threads)
  for (int i = 0; i < N; i++) {
    if (verbose && omp_get_thread_num() == 0) printf("at %d\n", i);
    bins[omp_get_thread_num()][key[i] % Bins] += i;
  }
  show("rows of bins");

#pragma omp parallel num_threads(Threads)
  {
    int me = omp_get_thread_num(), own[Bins] = {0}, odd = 0;
#pragma omp for schedule(static)
    for (int i = 0; i < N; i++) own[key[i] % Bins]++, odd += key[i] % 2;
    for (int bin = 0; bin < Bins; bin++) bins[me][bin] = own[bin] * odd;
  }
  show("local bins");

  int work[4] = {9, 9, 9, 9};
#pragma omp parallel for firstprivate(work)
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < 4; k++) work[k] = key[i + k];
    out[i] = work[key[i] % 4];
  }
  out[0] += work[2];
  show("firstprivate scratch");
  free(heap);
}
