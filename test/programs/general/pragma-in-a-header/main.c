// A header that ends in a directive may stand before each loop.
// expect: device
// flags: -fopenmp
// min-kernels: 2
#include <stdio.h>
static int values[5000];

int main(void) {
#include "parallel.h"
  for (int i = 0; i < 5000; i++) values[i] = i % 7;
  if (values[8] == 1) {
#include "parallel.h"
    for (int i = 0; i < 5000; i++) values[i] *= 3;
  }
  printf("%d\n", values[4999]);
}
