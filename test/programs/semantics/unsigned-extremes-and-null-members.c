// Unsigned limits and offsets that wrap, members of a null pointer, and row-wise memset and memcpy.
// expect: device
// min-kernels: 4
// max-host-fallbacks: 2
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { N = 1000 };
struct Grid { int n; int weights[N]; };
static int a[N], b[N], c[N], d[N], rows[N][12];

static void below(size_t limit, int value) {
#pragma omp parallel for
  for (size_t i = 0; i < N; i++)
    if (i < limit) a[i] += value + i;
}

static void shifted(unsigned by) {
#pragma omp parallel for
  for (unsigned i = 10; i < N - 10; i++) b[i] += a[i + by];
}

static void weigh(const struct Grid *grid) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) c[i] = (grid ? grid->weights[i] : 1) + !!signbit(5.0 - i);
}

int main(void) {
  below(600, 1);
  below(SIZE_MAX, 2);
  shifted(3);
  shifted(-3);
  weigh(NULL);
#pragma looplift
  for (uint64_t i = UINT64_MAX - 500; i < UINT64_MAX; i++) d[UINT64_MAX - i] = 7;
#pragma omp parallel for
  for (int i = 0; i < N - 12; i++) {
    int window[12];
    memset(window, 0, sizeof window);
    memcpy(window + 1, &b[i], i % 9 * sizeof(int));
    memcpy(rows[i], window, sizeof window);
  }
  printf("%d %d %d %d %d %d %d\n", a[800], b[500], c[2], c[700], d[250], rows[17][8], rows[17][9]);
}
