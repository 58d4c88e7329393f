// Atomic additions of floats keep subnormal amounts, targets and sums.
// expect: device
#include <stdio.h>
enum { N = 4096, BINS = 1 << 16 };
static float amount[N], bins[BINS];
static int place[N];

int main(void) {
  for (int i = 0; i < N; i++) {
    place[i] = i % 4 * 1000;
    amount[i] = i % 4 == 0 ? 0x1p-149f : 0;
  }
  bins[1000] = 0x1p-140f;
  bins[2000] = 0x1.8p-126f, amount[2] = -0x1p-126f;
  bins[3000] = 0x1p-127f, amount[3] = 0x1p-110f;
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
#pragma omp atomic
    bins[place[i]] += amount[i];
  }
  printf("%a %a %a %a\n", bins[0], bins[1000], bins[2000], bins[3000]);
}
