// Untranslated code sees fresh data, even through a pointer that it kept from an earlier call.
// expect: device
#include "plan.h"
#include <stdio.h>
#include <stdlib.h>

enum { N = 20000 };

static int add(int *v) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) v[i] += 1 + i % 5;
  return 1;
}

int main(void) {
  int *v = calloc(N, sizeof *v);
  prepare(v, N);
  add(v);
  printf("%ld\n", execute(0));
  printf("%ld\n", execute(add(v)));
  long (*const indirect)(int) = execute;
  add(v);
  printf("%ld\n", indirect(2));
  printf("%ld\n", executeAfter(add));
  add(v);
  printf("%d\n", v[2]);
  free(v);
}
