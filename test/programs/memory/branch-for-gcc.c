// Host code in an #if branch that only GCC takes reads current data.
// expect: any
#include <stdio.h>
static int a[1000];
int main(void) {
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) a[i] = i;
#if __GNUC__ >= 5
  printf("%d\n", a[5]);
#endif
}
