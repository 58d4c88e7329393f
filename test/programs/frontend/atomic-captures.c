// Every form of capture hands out each value once, in whatever order.
// expect: device
// verify: differs
// min-kernels: 3
// max-host-fallbacks: 0
#include <stdio.h>

enum { N = 999, Buckets = 9 };
static int keys[N], counts[Buckets], slots[Buckets][N], kept[N];
static long before[N], after[N], totals[Buckets];
static unsigned char levels[Buckets], seen[N];

int main(void) {
  for (int i = 0; i < N; i++) keys[i] = i * 4 % Buckets;
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    int slot;
#pragma omp atomic capture
    slot = counts[keys[i]]++;
    slots[keys[i]][slot] = i;
#pragma omp atomic capture
    { before[i] = totals[keys[i]]; totals[keys[i]] += 3; }
#pragma omp atomic capture
    { --levels[keys[i]]; seen[i] = levels[keys[i]]; }
    after[i] = slot;
  }
  int count = 0;
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    if (keys[i] < 4) {
      int at;
#pragma omp atomic capture
      at = count++;
      kept[at] = i;
    }
  long sums[5] = {0};
  for (int i = 0; i < N; i++)
    sums[0] += slots[i % Buckets][i / Buckets], sums[1] += before[i] * before[i], sums[2] += seen[i], sums[3] += after[i], sums[4] += kept[i];
  printf("%ld %ld %ld %ld %ld %d\n", sums[0], sums[1], sums[2], sums[3], sums[4], count);
}
