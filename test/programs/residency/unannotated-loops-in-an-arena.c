// Loops with no annotation follow their data to the device, although all arrays share one block.
// expect: device
// min-kernels: 41
// max-host-fallbacks: 0
// max-bytes-moved: 130000
#include <stdio.h>
#include <stdlib.h>

static void lookUp(int rows, int width, const int *words, const long *table, long *out) {
  for (int r = 0; r < rows; r++) {
    const int word = words[r];
    for (int c = 0; c < width; c++) out[r * width + c] += table[word * width + c];
  }
}

static void scatter(int rows, int width, const int *words, const long *from, long *table, long *columns) {
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < width; c++) {
      table[words[r] * width + c] += from[r * width + c] % 5;
      columns[c] += from[r * width + c] % 3;
    }
}

// The two halves of each row lie `half` apart.
static void mixHalves(int planes, int rows, int count, int pitch, int half, long *x) {
  for (int p = 0; p < planes; p++)
    for (int r = 0; r < rows; r++)
      for (int c = 0; c < count; c++) {
        long *row = x + p * rows * pitch + r * pitch;
        row[c] = (row[c] + row[c + half]) % 1009;
      }
}

static void smooth(int n, const long *from, long *to) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= n; j++) to[i * (n + 2) + j] = (from[(i - 1) * (n + 2) + j] + from[i * (n + 2) + j + 1]) % 997;
}

int main(void) {
  enum { Rows = 64, Width = 64, Words = 50 };
  long *arena = malloc((2 * Rows + Words + 1) * Width * sizeof *arena);
  long *table = arena, *out = table + Words * Width, *other = out + Rows * Width, *columns = other + Rows * Width;
  int *words = malloc(Rows * sizeof *words);
  for (int r = 0; r < Rows; r++) words[r] = r * 7 % Words;
#pragma omp parallel for
  for (int i = 0; i < (2 * Rows + Words + 1) * Width; i++) arena[i] = i % 17;
  for (int step = 0; step < 10; step++) {
    lookUp(Rows, Width, words, table, out);
    mixHalves(4, Rows / 4, Width / 2, Width, Width / 2, out);
    smooth(Rows - 2, out, other);
    scatter(Rows, Width, words, other, table, columns);
  }
  long sum = 0;
  for (int i = 0; i < (2 * Rows + Words + 1) * Width; i++) sum += arena[i] * (i % 13);
  printf("%ld\n", sum);
  free(arena);
  free(words);
}
