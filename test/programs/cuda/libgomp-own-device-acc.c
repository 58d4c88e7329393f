// Where libgomp has its nvptx plugin and a GPU, an OpenACC loop can still run on the host.
// expect: host
// flags: -fopenacc
// offload: auto
// output: 999
#include <stdio.h>
#define N 1000
double a[N];
int main(void) {
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < N; i++) a[i] = i;
  printf("%g\n", a[N - 1]);
}
