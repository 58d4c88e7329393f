// An orphaned loop uses its function's parameters; each iteration fills its own row.
// expect: device
// min-kernels: 1
// flags: -fopenmp
#include <stdio.h>
static int lists[512 * 32], lengths[512];
void list_divisors(int *rows, int *used, int n, int room) {
#pragma omp for
  for (int i = 0; i < n; i++) {
    int *row = rows + i * room, k = 0;
    for (int d = 1; d <= 32; d++)
      if (i % d == 0) row[k++] = d;
    used[i] = k;
  }
}
int main(void) {
#pragma omp parallel
  list_divisors(lists, lengths, 512, 32);
  long sum = 0;
  for (int i = 0; i < 512; i++) sum += lengths[i] * lists[i * 32 + lengths[i] - 1];
  printf("%ld\n", sum);
}
