// A program that reads errno or the floating-point exceptions after a loop sees what the loop set.
// expect: device
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 4096 };
double x[N], y[N];

static void roots(void) {
#pragma looplift
  for (int i = 0; i < N; i++) y[i] = sqrt(x[i]);
}
static int failed(void) { return errno != 0; }
static void logarithms(void) {
  errno = 0;
#pragma looplift
  for (int i = 0; i < N; i++) y[i] = log(x[i]);
#pragma looplift
  for (int i = 0; i < N; i++) y[i] = fabs(x[i]);
  printf("%d\n", errno == EDOM);
}

int main(int argc, char **argv) {
  errno = 0;
  const long at = strtol("777", NULL, 10);
  if (errno) return 1;
#pragma looplift
  for (int i = 0; i < N; i++) x[i] = i == at ? -1 : exp(argc - 1);
  if (!fopen("/dev/null", "r")) perror("open");
  logarithms();
  errno = 0;
  roots();
  printf("%d\n", failed());
  feclearexcept(FE_ALL_EXCEPT);
#pragma looplift
  for (int i = 0; i < N; i++) y[i] = 1 / (x[i] + 1);
  printf("%d\n", fetestexcept(FE_DIVBYZERO) != 0);
}
