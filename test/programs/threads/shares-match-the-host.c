// Each iteration sees the thread number that it has on the host, under every static schedule.
// expect: device
// flags: -fopenmp
// min-kernels: 27
// max-host-fallbacks: 0
#include <omp.h>
#include <stdio.h>
enum { Most = 1003 };
static int owner[Most];

static void show(int n) {
  unsigned long digest = 0;
  for (int i = 0; i < Most; i++) digest = digest * 31 + owner[i];
  printf("%d %lu\n", n, digest);
}

static void orphaned(int n) {
#pragma omp for
  for (int i = n - 1; i >= 0; i -= 3) owner[i] = omp_get_thread_num() * 100 + omp_get_num_threads();
}

int main(int argc, char **argv) {
  (void)argv;
  const int sizes[] = {2, 7, Most};
  for (int size = 0; size < 3; size++) {
    int n = sizes[size], chunk = 4 + argc;
#pragma omp parallel for
    for (int i = 0; i < n; i++) owner[i] = omp_get_thread_num();
    show(n);
#pragma omp parallel for num_threads(3) schedule(static, 2)
    for (int i = 0; i < n; i++) owner[i] = omp_get_thread_num() + omp_get_num_threads();
    show(n);
#pragma omp parallel for num_threads(argc + 4) schedule(static, chunk)
    for (int *p = owner; p < owner + n; p++) *p = omp_get_thread_num();
    show(n);
#pragma omp parallel for collapse(2)
    for (int i = 0; i < (n + 4) / 6; i++)
      for (int j = 1; j < 6; j++) owner[i * 5 + j] = omp_get_thread_num();
    show(n);
#pragma omp parallel
    orphaned(n);
    show(n);
    orphaned(n);
    show(n);
#pragma omp parallel num_threads(5)
    {
      int me = omp_get_thread_num() + 1;
#pragma omp for schedule(static, 3) nowait
      for (int i = 0; i < n; i++) owner[i] = me * i;
    }
    show(n);
    omp_set_num_threads(2 + size);
#pragma omp parallel for
    for (unsigned i = 1; i < (unsigned)n; i++) owner[i] = omp_get_thread_num();
    show(n);
    int last = -1;
#pragma omp parallel for lastprivate(last)
    for (int i = 0; i < n; i++) last = owner[i] = omp_get_thread_num() + i;
    show(last);
  }
}
