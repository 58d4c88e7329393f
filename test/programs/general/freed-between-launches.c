// A loop forgets memory that has been freed, and leaves alone what comes next at its address.
// expect: device
// max-bytes-moved: 600000
// max-host-fallbacks: 0
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
enum { Bytes = 400000, N = 100 };
static int small[N], out[N];

static void *map(void *at) {
  return mmap(at, Bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

static void pick(int *const *rows) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    const int *row = i % 2 ? rows[i % 3] : small;
    out[i] += row[i];
  }
}

int main(void) {
  int *row = map(NULL), *rows[3] = {row, row, row};
  row[7] = 5;
  pick(rows);
  rows[0] = rows[1] = rows[2] = small;
  for (int step = 0; step < 8; step++) {
    const char *other = memset(map(row), step, Bytes);
    pick(rows);
    printf("%d %d\n", out[7], other[99]);
  }
}
