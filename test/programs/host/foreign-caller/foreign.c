#include <stdio.h>
#include <stdlib.h>

void solve(int *v, int n);

int main(void) {
  const int n = 20000;
  int *v = calloc(n, sizeof *v);
  for (int round = 0; round < 2; round++) {
    solve(v, n);
    printf("%d %d\n", v[5], v[n - 1]);
    v[5] = 17;
  }
  free(v);
}
