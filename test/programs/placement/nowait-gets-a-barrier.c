// A nowait loop that stays on the host lets a thread run ahead.
// expect: any
// flags: -fopenmp
// offload: auto
#include <omp.h>
#include <stdio.h>
enum { N = 64 };
static int value[N];

int main(void) {
  int passed = 0, ahead = 0;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1)
      for (double limit = omp_get_wtime() + 0.5; !ahead && omp_get_wtime() < limit;) {
#pragma omp atomic read
        ahead = passed;
      }
#pragma omp for nowait schedule(static)
    for (int i = 0; i < N; i++) value[i] = 3 * i;
#pragma omp atomic write
    passed = 1;
  }
  int total = 0;
  for (int i = 0; i < N; i++) total += value[i];
  printf("%d ahead %d\n", total, ahead);
}
