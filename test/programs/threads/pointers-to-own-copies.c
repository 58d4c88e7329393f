// Threads agree if their pointers lead to copies of the same values, and not if those differ.
// expect: device
// flags: -fopenmp
// min-kernels: 3
// max-kernels: 3
// max-host-fallbacks: 1
#include <omp.h>
#include <stdio.h>
enum { N = 3000 };
typedef struct { long step; int *to; } Settings;
static int out[N];

static void shift(const int *by, const Settings *settings) {
#pragma omp for
  for (int i = 0; i < N; i++) settings->to[i] += by[0] + by[2] * i + settings->step;
}

int main(void) {
  const int shared[3] = {1, 2, 3};
  const Settings common = {5, out};
#pragma omp parallel num_threads(4)
  {
    int own[3] = {4, 5, 6};
    Settings settings = common;
    shift(shared, &common);
    shift(own, &settings);
    shift(own, &common);
    own[2] = omp_get_thread_num();
    shift(own, &settings);
  }
  unsigned long digest = 0;
#pragma looplift off
  for (int i = 0; i < N; i++) digest = digest * 31 + out[i];
  printf("%lu\n", digest);
}
