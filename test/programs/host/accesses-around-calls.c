// Accesses that share an expression, a macro or a loop's head with a launch see its results.
// expect: device
// The array comes home twice on the way: for the walk by pointer, and inside TWICE.
// max-bytes-moved: 481000
// flags: -Wall -Wextra -Werror -Wno-unknown-pragmas -std=c99 -pedantic
#include <stdio.h>
#include <stdlib.h>

enum { N = 20000 };
#define TWICE(v) bump(v); v[3] += 5; bump(v)
#define WHILE_BELOW(v, limit) while (v[0] < (limit))

static int bump(int *v) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) v[i] += 1 + i % 3;
  return 2;
}

static int *bumped(int *v) { return v + bump(v); }

static int pick(int *v, int how) {
  switch (how) {
  case 0: v[1] = 40;
    // fall through
  case 1:
    if (bump(v) && v[1] > 41) return v[1];
    else if (v[2] < 0) break;
    goto last;
  default:
    for (int *p = v; p < v + 8;) *p++ = how;
  }
  bump(v);
last:
  return v[7];
}

int main(void) {
  int *v = calloc(N, sizeof *v), *none = NULL;
  v[5] = bump(v);
  v[6] += bump(v);
  int first = bump(v), second = v[first], third = none ? none[0] : v[v[5]];
  printf("%d %d %d %d\n", second, third, v[5], v[6]);
  printf("%d\n", *bumped(v));
  printf("%d\n", (bump(v), v[9]));
  for (int round = 0; v[0] < 10; round++, v[4] = round) bump(v);
  do bump(v);
  while (v[0] < 13);
  WHILE_BELOW(v, 18) {
    bump(v);
    if (v[1] % 4 == 0) continue;
    bump(v);
  }
  for (int how = 0; how < 3; how++) printf("%d\n", pick(v, how));
  printf("%d\n", v[bump(v) ? v[0] : 0]);
  bump(v);
  v[v[0] > 0 && v[3] % 2]++;
  TWICE(v);
  for (int i = 0; i < 10; i++) printf("%d\n", v[i]);
  free(v);
}
