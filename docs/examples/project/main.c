#include "report.h"
#include "vectors.h"

#include <stdlib.h>

int main(void) {
  double *x = malloc(COUNT * sizeof *x);
  double *y = calloc(COUNT, sizeof *y);
  if (!x || !y) return 1;
  for (int i = 0; i < COUNT; i++) x[i] = i;
  for (int step = 0; step < 10; step++) scaleAndAdd(COUNT, 0.5, x, y);
  report(COUNT, y);
  free(x);
  free(y);
}
