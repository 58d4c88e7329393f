// A bucket sort has one histogram for each thread, and relies on their shares.
// expect: device
// min-kernels: 2
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
enum { Keys = 8192, Bins = 16, Most = 4 };
static int key[Keys], sorted[Keys], tally[Most][Bins];

int main(void) {
  for (int i = 0; i < Keys; i++) key[i] = i * 37 % 256;
#pragma omp parallel num_threads(Most)
  {
    int me = omp_get_thread_num(), next[Bins], place = 0;
#pragma omp for schedule(static)
    for (int i = 0; i < Keys; i++) tally[me][key[i] / 16]++;
    for (int bin = 0; bin < Bins; bin++)
      for (int t = 0; t < Most; t++) {
        if (t == me) next[bin] = place;
        place += tally[t][bin];
      }
#pragma omp for schedule(static)
    for (int i = 0; i < Keys; i++) sorted[next[key[i] / 16]++] = key[i];
  }
  long total = 0;
  for (int i = 0; i < Keys; i++) total += (long)sorted[i] * (i % 11);
  printf("%ld\n", total);
}
