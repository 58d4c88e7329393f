// An orphaned loop is called with one array as its input and its output.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <stdio.h>
enum { N = 48 };
static double guess[N][N], error[N][N];

static void subtract(int n, double (*base)[N], double (*from)[N], double (*to)[N]) {
  double pair[N];
#pragma omp for
  for (int y = 1; y < n - 1; y++) {
    for (int x = 0; x < n; x++) pair[x] = base[y - 1][x] + base[y + 1][x];
    for (int x = 1; x < n - 1; x++) to[y][x] = from[y][x] - pair[x - 1] - pair[x + 1];
  }
}

int main(void) {
#pragma omp parallel
  for (int step = 0; step < 10; step++) {
#pragma omp for
    for (int i = 0; i < N * N; i++) guess[i / N][i % N] += i % 5;
    subtract(N, guess, error, error);
  }
  double total = 0;
  for (int i = 0; i < N * N; i++) total += error[i / N][i % N] * (i % 3);
  printf("%.0f\n", total);
}
