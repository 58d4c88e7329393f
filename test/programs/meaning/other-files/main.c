// A function is a built-in by its declaration, and another file may override a weak one.
// expect: device
#include <stdio.h>
int popcount_masked(unsigned word, unsigned mask);
int ctz(unsigned word);
__attribute__((weak)) int source_term(int i) { return 0; }
static int a[1000];
int main(void) {
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) a[i] = __builtin_popcount(i);
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) a[i] += popcount_masked(i, 3);
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) a[i] += ctz(i);
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) a[i] += source_term(i);
  printf("%d\n", a[255]);
}
