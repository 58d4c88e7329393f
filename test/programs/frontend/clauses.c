// Data clauses, and every spelling of a parallel loop.
// expect: device
// min-kernels: 14
// max-host-fallbacks: 0
// flags: -fopenmp -fopenacc -foffload=disable
#include <stdio.h>

enum { N = 1000, M = 37 };
static int a[N], b[N], grid[N][M];

static long hash(const int *values, int count) {
  unsigned long sum = 0;
  for (int i = 0; i < count; i++) sum = sum * 31 + (unsigned)values[i];
  return (long)(sum >> 1);
}

int main(void) {
  int i, j, t = -1, offset = 7, last = 0, scratch[4];
#pragma omp parallel for simd
  for (i = 0; i < N; i++) a[i] = i * 7 % 113;
#pragma omp target teams distribute parallel for map(to : a) map(from : b)
  for (i = 0; i < N; i++) b[i] = a[i] + 1;
#pragma omp target teams loop
  for (i = 0; i < N; i++) b[i] *= 2;
#pragma omp parallel loop
  for (i = 0; i < N; i++) b[i] += i;
#pragma acc parallel loop copy(b[0 : N]) gang vector
  for (i = 0; i < N; i++) b[i] ^= 5;
#pragma acc kernels
  for (i = 0; i < N; i++) b[i] -= a[i];
#pragma omp parallel for collapse(2) schedule(dynamic, 3)
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) grid[i][j] = i - j;
#pragma omp parallel for private(t, j, scratch) firstprivate(offset) lastprivate(last)
  for (i = 0; i < N; i++) {
    for (j = 0; j < 4; j++) scratch[j] = grid[i][j] + offset;
    t = scratch[i % 4];
    last = t + a[i];
    b[i] += last;
  }
  printf("%ld %ld %d %d\n", hash(b, N), hash(grid[0], M), t, last);
#pragma omp parallel for lastprivate(i)
  for (i = 3; i < N; i += 7) b[i] = 0;
  printf("%d\n", i);
#pragma omp parallel for if (offset > 3)
  for (i = 0; i < N; i++) b[i]++;

  int all = 1, any = 0, least = 1 << 30, most = -5;
  unsigned both = ~0u, either = 0, parity = 9, product = 3;
  long difference = 100;
#pragma omp parallel for reduction(&& : all) reduction(|| : any) reduction(min : least) \
    reduction(max : most) reduction(& : both) reduction(| : either) reduction(^ : parity) \
    reduction(* : product) reduction(- : difference)
  for (i = 0; i < N; i++) {
    all = all && a[i] >= 0;
    any = any || a[i] == 112;
    if (b[i] < least) least = b[i];
    most = b[i] > most ? b[i] : most;
    both &= (unsigned)a[i] | 64;
    either |= (unsigned)a[i];
    parity ^= (unsigned)b[i];
    product *= 2u * (unsigned)a[i] + 1;
    difference -= a[i];
  }
  printf("%d %d %d %d %u %u %u %u %ld\n", all, any, least, most, both, either, parity, product, difference);

  int bins[8] = {1, 2, 3}, peaks[8] = {0};
#pragma omp parallel for reduction(+ : bins[:8]) reduction(max : peaks)
  for (i = 0; i < N; i++) {
    bins[a[i] % 8] += 2;
    if (b[i] > peaks[i % 8]) peaks[i % 8] = b[i];
  }
  unsigned char flags[5] = {0};
  long count = 0;
#pragma omp parallel for
  for (i = 0; i < N; i++) {
#pragma omp atomic
    flags[a[i] % 5] |= 1 << i % 7;
#pragma omp atomic update
    count += a[i];
  }
#pragma acc parallel loop reduction(+ : count)
  for (i = 0; i < N; i++) {
    long row = 0;
#pragma acc loop reduction(+ : row)
    for (j = 0; j < M; j++) row += grid[i][j];
    count += row;
  }
  printf("%ld %ld %d %d %ld\n", hash(bins, 8), hash(peaks, 8), flags[0], flags[4], count);
}
