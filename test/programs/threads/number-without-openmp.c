// Without OpenMP, a constant stands in for the thread's number, and all iterations share its row.
// expect: device
#include <stdio.h>
#ifdef _OPENMP
#include <omp.h>
#define THREAD omp_get_thread_num()
#else
#define THREAD 0
#endif
enum { N = 3000 };
static int key[N], bins[8][16], out[N];

int main(void) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) key[i] = i * i % 16;
  printf("%d\n", key[7]);
#pragma omp parallel for
  for (int i = 0; i < N; i++) out[i] = bins[THREAD][key[i]]++;
  long total = 0;
  for (int i = 0; i < N; i++) total += (long)out[i] * (i % 7);
  printf("%ld\n", total);
}
