// Unannotated loops that unpack, bin, sort or factor a little block are one launch each, and
// their arrays stay on the device.
// expect: device
// flags: -fopenmp
// max-kernels: 32
// max-bytes-moved: 4800000
#include <stdio.h>

enum { Cells = 50, Slots = 8, Atoms = 120, Size = 1 << 16, Block = 8 };
static double field[Size], message[Cells * Slots];
static int list[Cells], length[Cells], cell[16 * Size], count[4 * Cells], member[Cells][Atoms];

int main(void) {
  for (int c = 0; c < Cells; c++) list[c] = c * c % 37 * 200, length[c] = c % Slots;
  double total = 0;
  for (int step = 0; step < 3; step++) {
#pragma omp parallel for
    for (int i = 0; i < Size; i++) {
      field[i] = field[i] / 2 + i % 5 + (i % (Block + 1) == 0) * 40;
      if (i < Cells * Slots) message[i] = i + step;
      if (i < Atoms) cell[i] = (i * i + step) % Cells;
      if (i < Cells) count[i] = 0, member[i][0] = 0;
    }
    for (int c = 0; c < Cells; c++)
      for (int s = 0; s < length[c]; s++) field[100 + list[c] + s] = message[c * Slots + s];
    for (int a = 0; a < Atoms; a++) member[cell[a]][count[cell[a]]++] = a;
    for (int a = 1; a < Atoms; a++) {
      const int moved = cell[a];
      int at = a;
      for (; at > 0 && cell[at - 1] > moved; at--) cell[at] = cell[at - 1];
      cell[at] = moved;
    }
    for (int k = 0; k < Block; k++)
      for (int i = k + 1; i < Block; i++)
        for (int j = k + 1; j < Block; j++)
          field[i * Block + j] -= field[i * Block + k] * field[k * Block + j] / 64;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < Size; i++)
      total += (long)field[i] * (i % 7) + cell[i % Atoms] * (i % 3) + member[i % Cells][0] + count[i % Cells];
  }
  printf("%.0f\n", total);
}
