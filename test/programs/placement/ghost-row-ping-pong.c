// Under auto, a one-row boundary loop follows its array to the device.
// offload: auto
// expect: device
// max-bytes-moved: 1200000
#include <stdio.h>
#include <stdlib.h>

enum { Side = 256, Steps = 40 };

static void mirror_edge(int *field, int width, int row) {
#pragma omp parallel for
  for (int col = 0; col < width; col++) {
    const int inside = col + row * width;
    field[inside + width] = field[inside];
  }
}

// The branch is never taken. It only makes the cost model start the device at once.
static void advance(int *a, int *b, int cells, int rounds) {
#pragma omp parallel for
  for (int c = 0; c < cells; c++) {
    int v = (a[c] + b[c] + c) % 101;
    if (v < 0)
      for (int r = 0; r < rounds; r++) v = (v * v + r) % 103;
    b[c] = a[c];
    a[c] = v;
  }
}

int main(int argc, char **argv) {
  int *a = calloc(Side * Side, sizeof *a), *b = calloc(Side * Side, sizeof *b);
  for (int step = 0; step < Steps; step++) {
    advance(a, b, Side * (Side - 1), 1000000 * argc);
    mirror_edge(a, Side, Side - 2);
    mirror_edge(b, Side, Side - 2);
  }
  unsigned sum = 0;
  for (int c = 0; c < Side * Side; c++) sum = sum * 31 + a[c] + 3 * b[c];
  printf("%u\n", sum);
  free(a), free(b);
}
