// A private variable belongs to a thread, so an iteration that knows that it is not the first may
// read what an earlier one left. The near misses set all that they read, and become kernels.
// expect: device
// flags: -fopenmp
#include <stdio.h>
#include <stdlib.h>
enum { N = 256, M = 40 };
static double a[N * M], c[N * M];
static int starts[N];

static void show(void) {
  double sum = 0;
  for (int i = 0; i < N * M; i++) sum += c[i] * (i % 29 + 1);
  printf("%.0f\n", sum);
}

static void runningSum(void) {
#pragma omp parallel num_threads(4)
  {
    double sum;
#pragma omp for schedule(static)
    for (int i = 0; i < N; i++) {
      if (i % 64 == 0) sum = 0;
      sum += a[i];
      c[i] = sum;
    }
  }
}

static void previous(void) {
  double last;
#pragma omp parallel for schedule(static) num_threads(4) private(last)
  for (int i = 0; i < N; i++) {
    c[i] = i % 64 ? a[i] - last : 0;
    last = a[i];
  }
}

static void rolling(void) {
#pragma omp parallel num_threads(4)
  {
    double *rows = malloc(sizeof(double) * 2 * M);
#pragma omp for schedule(static)
    for (int i = 0; i < N; i++) {
      const int now = i & 1;
      for (int j = 0; j < M; j++) rows[now * M + j] = a[i * M + j];
      for (int j = 0; j < M; j++)
        c[i * M + j] = rows[now * M + j] - (i % 64 ? rows[(1 - now) * M + j] : 0);
    }
    free(rows);
  }
}

static int filledOnce(void) {
  int done = 0;
#pragma omp parallel
  {
    double onStack[M];
#pragma omp for reduction(+ : done)
    for (int i = 0; i < N; i++) {
      if (done++ == 0)
        for (int j = 0; j < M; j++) onStack[j] = j + 1;
      for (int j = 0; j < M; j++) c[i * M + j] = onStack[M - 1 - j];
    }
  }
#pragma omp parallel
  {
    double *onHeap = malloc(sizeof(double) * M);
#pragma omp for reduction(+ : done)
    for (int i = 0; i < N; i++) {
      if (done++ == 0)
        for (int j = 0; j < M; j++) onHeap[j] = j + 2;
      for (int j = 0; j < M; j++) c[i * M + j] += onHeap[M - 1 - j];
    }
    free(onHeap);
  }
  return done;
}

static void resetByData(void) {
  double sum, base, window[3];
#pragma omp parallel for num_threads(4) private(sum)
  for (int i = 0; i < N; i++) {
    if (starts[i])
      sum = a[i];
    else
      sum += a[i];
    c[i] = sum;
  }
#pragma omp parallel for schedule(static) num_threads(4) private(window)
  for (int i = 0; i < N; i++) {
    if (starts[i])
      for (int j = 0; j < 3; j++) window[j] = 0;
    window[2] = a[i];
    for (int j = 0; j < 3; j++) c[N + i] += window[j];
    for (int j = 0; j < 2; j++) window[j] = window[j + 1];
  }
  // The search finds nothing in most iterations, and always something in a chunk's first.
#pragma omp parallel for schedule(dynamic, 32) private(base)
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < M; j++)
      if (starts[i] && a[i * M + j] > 3) base = a[i * M + j];
    c[2 * N + i] = base;
  }
}

static void nearMisses(void) {
  double left, weight, near[4];
  int count;
#pragma omp parallel for private(left, weight, near, count)
  for (int i = 0; i < N; i++) {
    if (i > 0) left = a[i - 1];
    if (i % 2 == 0) weight = 2;
    if (i % 2 == 1) weight = 3;
    count = 0;
    for (int j = 0; j < 4; j++)
      if (j != i) near[count++] = a[j];
    c[i] = i > 0 && a[i] > 2 ? left * weight : weight;
    for (int k = 0; k < count; k++) c[i] += near[k];
  }
}

int main(void) {
  for (int i = 0; i < N * M; i++) a[i] = i % 11 + i / M;
  runningSum(), show();
  previous(), show();
  rolling(), show();
  printf("%d\n", filledOnce()), show();
  for (int i = 0; i < N; i++) starts[i] = i % 32 == 0 || i % 7 == 0;
  resetByData(), show();
  nearMisses(), show();
}
