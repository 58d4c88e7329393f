// Two orphaned loops each fill a local scratch row before reading it.
// expect: device
// min-kernels: 10
// max-bytes-moved: 140000
// flags: -fopenmp
#include <stdio.h>
enum { N = 64 };
static double level[N][N], change[N][N];

static void sweep(void) {
  double edge[N];
#pragma omp for
  for (int a = 0; a < N; a++) {
    for (int b = 0; b < N; b++) edge[b] = 2 * level[a][b];
    for (int b = 1; b < N - 1; b++) change[a][b] += edge[b + 1] - edge[b - 1];
  }
#pragma omp for
  for (int b = 0; b < N; b++) {
    for (int a = 0; a < N; a++) edge[a] = 3 * level[a][b];
    for (int a = 1; a < N - 1; a++) change[a][b] += edge[a + 1] - edge[a - 1];
  }
}

int main(void) {
  for (int i = 0; i < N * N; i++) level[i / N][i % N] = i * i % 13;
#pragma omp parallel
  for (int step = 0; step < 10; step++) sweep();
  double total = 0;
  for (int i = 0; i < N * N; i++) total += change[i / N][i % N] * (i % 7);
  printf("%.0f\n", total);
}
