// A -static program, which cannot safely load a matrix library, computes a product.
// expect: any
// mirrors: eager
// skip-verify: it warns that the product is slow
// flags: -static
#include <stdio.h>
static double a[200][200], b[200][200], c[200][200];
int main(void) {
  for (int i = 0; i < 200; i++) for (int j = 0; j < 200; j++) a[i][j] = i, b[i][j] = j;
#pragma omp parallel for
  for (int i = 0; i < 200; i++)
    for (int j = 0; j < 200; j++)
      for (int k = 0; k < 200; k++) c[i][j] += a[i][k] * b[k][j];
  printf("%g\n", c[5][7]);
}
