// Inner loops get threads although each plane has arrays of its own, small or large, and although
// the sizes are elements of an array. A row that leaves values to the next keeps its order.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <stdio.h>
#include <stdlib.h>

enum { Side = 100 };
static long u[20][Side][Side], v[20][Side][Side];

static void fluxes(const int *size, int first, int end) {
#pragma omp parallel for
  for (int k = 0; k < size[2]; k++) {
    long flux[Side][2];
    for (int j = 0; j < size[1]; j++) {
      for (int i = 0; i < size[0]; i++) flux[i][0] = u[k][j][i] * 3, flux[i][1] = u[k][j][i] + j;
      for (int i = first; i < end; i++) v[k][j][i] += flux[i + 1][0] - flux[i - 1][1];
    }
  }
}

static void sweeps(const int *size) {
#pragma omp parallel for
  for (int k = 0; k < size[2]; k++) {
    long factor[Side][Side][2];
    for (int j = 0; j < size[1]; j++)
      for (int i = 0; i < size[0]; i++) factor[j][i][0] = u[k][j][i] % 5, factor[j][i][1] = k;
    for (int j = 1; j < size[1]; j++)
      for (int i = 0; i < size[0]; i++) {
        factor[j][i][1] += factor[j - 1][i][1] % 7 * factor[j][i][0];
        v[k][j][i] += factor[j][i][1];
      }
  }
}

static void carries(const int *size) {
#pragma omp parallel for
  for (int k = 0; k < size[2]; k++) {
    long last[Side];
    for (int j = 0; j < size[1]; j++) {
      for (int i = j == 0 ? 0 : 1; i < size[0]; i++) last[i] = u[k][j][i];
      for (int i = 1; i < size[0]; i++) v[k][j][i] += last[i - 1];
    }
  }
}

int main(void) {
  int *size = malloc(3 * sizeof *size);
  size[0] = 37, size[1] = 21, size[2] = 19;
  for (int at = 0; at < 20 * Side * Side; at++) u[at / Side / Side][at / Side % Side][at % Side] = at * 7 % 101;
  for (int round = 0; round < 2; round++, size[0] += 63) {
    fluxes(size, 1, size[0] - 1);
    sweeps(size);
    carries(size);
  }
  unsigned long sum = 0;
  for (int at = 0; at < 20 * Side * Side; at++) sum = sum * 31 + v[at / Side / Side][at / Side % Side][at % Side];
  printf("%lu\n", sum);
  free(size);
}
