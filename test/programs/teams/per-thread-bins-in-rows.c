// Each thread adds to sums of its own, behind T ***.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { Items = 2000, Width = 8, Groups = 5, Threads = 2 };
static int item[Items][Width];

int main(void) {
  for (int i = 0; i < Items * Width; i++) item[i / Width][i % Width] = i * 7 % 23;
  int ***sums = malloc(Threads * sizeof *sums);
  for (int t = 0; t < Threads; t++) {
    sums[t] = malloc(Groups * sizeof **sums);
    for (int g = 0; g < Groups; g++) sums[t][g] = calloc(Width, sizeof(int));
  }
  for (int pass = 0; pass < 10; pass++) {
#pragma omp parallel num_threads(Threads)
    {
      int me = omp_get_thread_num();
#pragma omp for
      for (int i = 0; i < Items; i++) {
        int group = (item[i][0] + pass) % Groups;
        for (int w = 0; w < Width; w++) sums[me][group][w] += item[i][w];
      }
    }
  }
  long total = 0;
  for (int t = 0; t < Threads; t++)
    for (int g = 0; g < Groups; g++)
      for (int w = 0; w < Width; w++) total += (long)sums[t][g][w] * (g + w);
  printf("%ld\n", total);
}
