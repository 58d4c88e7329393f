// A sweep whose rows wait on flags runs as wavefronts.
// expect: device
// max-kernels: 140
// flags: -fopenmp
#include <stdio.h>
enum { N = 64 };
static long cell[N][N][4];
static int ready[N];

static void sweep(int n) {
  long mix[4];
#pragma omp for schedule(static)
  for (int y = 1; y < n; y++) {
    while (y > 1 && !ready[y - 1]) {
#pragma omp flush
    }
    for (int x = 1; x < n; x++) {
      for (int c = 0; c < 4; c++) mix[c] = cell[y - 1][x][c] + cell[y][x - 1][3 - c] + c;
      for (int c = 0; c < 4; c++) cell[y][x][c] = (mix[c] + mix[(c + 1) % 4]) % 1009;
    }
#pragma omp flush
    ready[y] = 1;
#pragma omp flush
  }
}

int main(void) {
#pragma omp parallel num_threads(2)
  sweep(N);
  long total = 0;
  for (int i = 0; i < N * N; i++) total += cell[i / N][i % N][i % 4];
  printf("%ld\n", total);
}
