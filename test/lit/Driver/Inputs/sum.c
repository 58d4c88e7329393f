// One loop that is lifted, and the line that it stands on. Valid as C and as C++.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  long *squares = (long *)malloc(100 * sizeof(long));
#pragma omp parallel for
  for (int i = 0; i < 100; i++) squares[i] = (long)i * i;
  printf("%ld at line %d\n", squares[99], __LINE__);
  free(squares);
  return 0;
}
