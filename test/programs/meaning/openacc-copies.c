// Under -fopenacc, private variables and the scalars of `parallel` are copies. Reductions make none.
// expect: device
// flags: -fopenacc
#include <stdio.h>
enum { N = 1000 };
static int a[N], last[8];
int main(int argc, char **argv) {
  int t = -1, u = -2, v = -3, w = -4, i = -5, sum = 1, row[10] = {0};
#pragma acc parallel loop private(t) copy(a)
  for (i = 0; i < N; i++) t = 2 * i, u = t, a[i] = u;
#pragma acc data copy(v)
#pragma acc serial loop
  for (int k = 0; k < N; k++) v = k, a[k] += v;
#pragma acc kernels
  for (int k = 0; k < N; k++) w = k, a[k] += w;
#pragma acc parallel private(row)
  {
#pragma acc loop gang reduction(+ : sum)
    for (int k = 0; k < N; k++) row[k % 10] = a[k], sum += row[k % 10];
  }
#pragma acc parallel loop if (argc > 5)
  for (int k = 0; k < N; k++) last[a[k] % 8] = k;
  int largest = 57, product = 0;
#pragma acc parallel loop reduction(max : largest)
  for (int k = 0; k < N; k++)
    if (k == N / 2) largest = a[k] % 50;
#pragma acc parallel reduction(* : product)
  {
#pragma acc loop reduction(* : product)
    for (int k = 0; k < N; k++)
      if (k == N / 2) product = a[k];
  }
  int least = -57;
#pragma acc kernels
  {
#pragma acc loop auto reduction(min : least)
    for (int k = 0; k < N; k++)
      if (k == N / 2) least = a[k] % 50;
  }
  printf("%d %d %d %d %d %d %d %d %d\n", a[5], t, u, v, w, i, sum, row[3], last[4]);
  printf("%d %d %d\n", largest, product, least);
}
