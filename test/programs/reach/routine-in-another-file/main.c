// A loop calls a small solver that is marked `declare target` and defined in another file.
// expect: device
// links: yes
// min-kernels: 5
// max-bytes-moved: 1100000
#include "solve.h"
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int cells = 20000;
  double *state = malloc(sizeof *state * 3 * cells);
  for (int k = 0; k < 3 * cells; k++) state[k] = k % 23;
  for (int step = 0; step < 5; step++) {
#pragma omp target teams distribute parallel for map(tofrom : state[0 : 3 * cells])
    for (int c = 0; c < cells; c++) solve_lower(c % 3, state + 3 * c);
  }
  double check = 0;
  for (int k = 0; k < 3 * cells; k++) check += state[k] * (k % 5 + 1);
  printf("%.8f\n", check);
  free(state);
}
