// A loop covers all of a library's block, though a shorter one of the program's lay at that address.
// expect: device
#include <stdio.h>
#include <stdlib.h>
void consume(double *block);
double *produce(int n);
int main(void) {
  double *mine = malloc(12000 * sizeof *mine);
  for (int i = 0; i < 3000; i++) mine[i] = 1;
  consume(realloc(mine, 3000 * sizeof *mine));
  const int n = 9000;
  double *theirs = produce(n), sum = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) theirs[i] *= 2;
  for (int i = 0; i < n; i++) sum += theirs[i];
  printf("%.0f %.0f %.0f\n", sum, theirs[7], theirs[n - 1]);
}
