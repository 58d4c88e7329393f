// Launches and transitions fit around pragmas, conditionals and macros when OpenMP is on.
// expect: device
// min-kernels: 5
// flags: -fopenmp -Wall -Wextra -Werror
#include <stdio.h>

enum { N = 20000, ROWS = 100 };
static int v[N];
#define PARALLEL_FOR(i) _Pragma("omp parallel for") for (int i = 0; i < N; i++)
#define ADD_TO_ALL(by) PARALLEL_FOR(k) v[k] += (by);
#define DEFINE_READER(name, at) static int name(void) { return v[at]; }
DEFINE_READER(ninth, 9)

static int outside(int x) { return printf("%.0d", 0) + x; }

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 0)
    PARALLEL_FOR(i) v[i] = i % 13;
  else
    return 1;
  printf("%d line %d\n", ninth(), __LINE__);
  ADD_TO_ALL(2)
  long sum = 0;
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (int i = 0; i < N; i++) sum += outside(0) + v[i];
#ifdef _OPENMP
#pragma omp parallel for \
    schedule(static)
#endif
  for (int i = 0; i < N; i++) v[i] *= 3;
#pragma omp parallel for collapse(2) default(none) shared(v) reduction(+ : sum)
  for (int r = 0; r < ROWS; r++)
    for (int c = 0; c < N / ROWS; c++) sum += outside(v[r * (N / ROWS) + c]);
  ADD_TO_ALL(1)
#pragma omp parallel num_threads(3)
  {
#pragma omp atomic
    v[0] += v[20];
#pragma omp critical
    v[1] += 2;
#pragma omp barrier
#pragma omp single
    v[2] = v[0];
#pragma omp sections
    {
      v[3]++;
#pragma omp section
      v[4]++;
    }
  }
  ADD_TO_ALL(1)
#pragma GCC unroll 2
  for (int i = 0; i < 6; i++) printf("%d\n", v[i]);
  printf("%ld line %d\n", sum, __LINE__);
}
