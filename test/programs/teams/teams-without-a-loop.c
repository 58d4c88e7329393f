// A target region splits its work by team and thread numbers.
// expect: device
// min-kernels: 1
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
static int out[4096];
int main(void) {
#pragma omp target teams num_teams(4) thread_limit(4) map(from : out)
#pragma omp parallel
  {
    int width = omp_get_num_threads();
    for (int i = omp_get_team_num() * width + omp_get_thread_num(); i < 4096; i += omp_get_num_teams() * width)
      out[i] = i % 11;
  }
  long sum = 0;
  for (int i = 0; i < 4096; i++) sum += out[i];
  printf("%ld\n", sum);
}
