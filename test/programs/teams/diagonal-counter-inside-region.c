// The counter of a sequential loop inside `omp parallel` is equal in all threads.
// expect: device
// flags: -fopenmp
// min-kernels: 15
#include <stdio.h>
#include <stdlib.h>
static void fill_block(long *paths, int pitch, int top, int left, int side) {
  for (int r = top; r < top + side; r++)
    for (int c = left; c < left + side; c++)
      paths[r * pitch + c] = (paths[(r - 1) * pitch + c] + paths[r * pitch + c - 1]) % 1009;
}
int main(int argc, char **argv) {
  int blocks = 7 + argc, side = 15 + argc, pitch = blocks * side + 1;
  long *paths = malloc(sizeof(long) * pitch * pitch);
  for (int k = 0; k < pitch; k++) paths[k] = paths[k * pitch] = 1;
#pragma omp parallel
  for (int wave = 0; wave < 2 * blocks - 1; wave++) {
    int first = wave < blocks ? 0 : wave - blocks + 1, last = wave < blocks ? wave : blocks - 1;
#pragma omp for
    for (int b = first; b <= last; b++) fill_block(paths, pitch, 1 + b * side, 1 + (wave - b) * side, side);
  }
  printf("%ld\n", paths[pitch * pitch - 1]);
}
