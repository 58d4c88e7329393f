// The thread's number only picks who logs.
// expect: device
// min-kernels: 10
// max-bytes-moved: 140000
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
enum { N = 64 };
static double heat[N][N], flow[N][N];
int verbose;

static void advance(void) {
  int row, col;
  int me = omp_get_thread_num();
  if (verbose && me == 0) puts("advancing");
#pragma omp for
  for (row = 0; row < N; row++)
    for (col = 0; col < N; col++) flow[row][col] = heat[row][col] + col;
#pragma omp for
  for (row = 1; row < N; row++)
    for (col = 0; col < N; col++) heat[row][col] = flow[row - 1][col] + row;
}

int main(void) {
#pragma omp parallel
  for (int step = 0; step < 10; step++) advance();
  double total = 0;
  for (int row = 0; row < N; row++)
    for (int col = 0; col < N; col++) total += heat[row][col];
  printf("%.0f\n", total);
}
