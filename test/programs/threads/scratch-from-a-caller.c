// Analysis alone could run this loop for one thread. Threads with scratch of their own get a launch
// too.
// expect: device
// max-kernels: 12
// flags: -fopenmp
#include <stdio.h>
enum { Planes = 20, Rows = 32, Columns = 64, Block = 8 };
static long cube[Planes][Rows][Columns];

static void mirror(int planes, int rows, int columns, int block, long (*scratch)[Block]) {
#pragma omp for
  for (int k = 0; k < planes; k++)
    for (int first = 0; first <= rows - block; first += Block) {
      if (cube[k][first][0] < 0) continue;
      for (int j = 0; j < block; j++)
        for (int i = 0; i < columns; i++) scratch[i][j] = cube[k][first + j][i];
      for (int j = 0; j < block; j++)
        for (int i = 0; i < columns; i++) cube[k][first + j][i] -= 3 * scratch[columns - 1 - i][j];
    }
}

int main(void) {
  for (int k = 0; k < Planes; k++)
    for (int j = 0; j < Rows; j++)
      for (int i = 0; i < Columns; i++) cube[k][j][i] = (k * 7 + j * j + i) % 13;
#pragma omp parallel num_threads(3)
  {
    long scratch[Columns][Block];
    mirror(Planes, Rows, Columns, Block, scratch);
  }
  long total = 0;
  for (int k = 0; k < Planes; k++)
    for (int j = 0; j < Rows; j++)
      for (int i = 0; i < Columns; i++) total += cube[k][j][i] * (k + 2 * j + 3 * i);
  printf("%ld\n", total);
}
