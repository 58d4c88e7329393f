// The plan for a list of blocks is taken up again only while the list, the arrays and the scalars
// stay the same, whether the host or a kernel changes them.
// expect: blas
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>
enum { BLOCKS = 40, SIDE = 12, ALL = BLOCKS * SIDE * SIDE };

struct Block {
  int rows, a;
  char name[100];
  long c;
};

static void multiply(int count, int n, double alpha, const struct Block *blocks, const int *pick,
                     double *c, const double *a, const double *b) {
#pragma looplift
  for (int p = 0; p < count; p++)
    for (int i = 0; i < blocks[p].rows; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          c[blocks[p].c + i * n + j] +=
              alpha * a[blocks[p].a + i * n + k] * b[pick[p] * SIDE * SIDE + k * n + j];
}

int main(void) {
  struct Block *blocks = calloc(BLOCKS, sizeof *blocks);
  int *pick = malloc(100 * sizeof *pick);
  double *a = malloc(ALL * sizeof *a), *b = malloc(ALL * sizeof *b), *c = calloc(ALL, sizeof *c);
  for (int i = 0; i < ALL; i++) a[i] = i % 7 - 3, b[i] = i % 11 - 5;
  for (int p = 0; p < BLOCKS; p++) {
    blocks[p].rows = 9 + p % 3, blocks[p].a = p, blocks[p].c = p * SIDE * SIDE;
    pick[p] = p * 7 % BLOCKS;
  }
  for (int round = 0; round < 20; round++) {
    if (round == 2) blocks[BLOCKS - 1].c = 0;
    if (round == 4) blocks[0].rows = 12;
    if (round == 6) {
#pragma looplift
      for (int p = 0; p < BLOCKS; p++) pick[p] = (pick[p] + 1) % BLOCKS;
    }
    multiply(BLOCKS - (round == 8), SIDE - (round == 10), round == 12 ? 2 : 1, blocks, pick, c,
             round == 14 ? b : a, round == 16 ? a : b);
  }
  unsigned long hash = 0;
  for (int i = 0; i < ALL; i++) hash = hash * 31 + (long)c[i];
  printf("%lu\n", hash);
}
