// Each thread's offset depends on its number only through the length of a loop.
// expect: device
// max-kernels: 12
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
enum { Count = 5000, Threads = 3 };
static long sums[Count], totals[Threads];

int main(void) {
#pragma omp parallel num_threads(Threads)
  {
    const int me = omp_get_thread_num();
    long running = 0;
#pragma omp for schedule(static)
    for (int i = 0; i < Count; i++) sums[i] = running += i * i % 97;
    totals[me] = running;
#pragma omp barrier
    long offset = 0;
    for (int other = 0; other < me; other++) offset += totals[other];
#pragma omp for schedule(static)
    for (int i = 0; i < Count; i++) sums[i] += offset;
  }
  long check = 0;
  for (int i = 0; i < Count; i++) check += sums[i] ^ i;
  printf("%ld\n", check);
}
