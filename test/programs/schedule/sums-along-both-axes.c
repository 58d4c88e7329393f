// Two sums that share a nest are two launches, not wavefronts.
// expect: device
// max-kernels: 6
#include <stdio.h>
enum { N = 700, M = 900 };
static int a[N][M], rows[N], columns[M];

int main(void) {
  for (int i = 0; i < N * M; i++) a[i / M][i % M] = i * 7 % 13;
#pragma looplift
  for (int i = 0; i < N; i++) {
    rows[i] = 0;
    for (int j = 0; j < M; j++) {
      columns[j] += a[i][j] ^ i;
      rows[i] += a[i][j] ^ j;
    }
  }
  long sum = 0;
  for (int i = 0; i < N; i++) sum += (long)rows[i] * (i % 5) + (long)columns[i + 200] * (i % 7);
  printf("%ld\n", sum);
}
