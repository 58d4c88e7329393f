// A file that reads errno only after calls of the C library keeps no other file's loop on the host.
// expect: device
// min-kernels: 2
// max-host-fallbacks: 0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 4096 };
void fill(double *x, int n);
void roots(double *x, int n);
static double x[N];

int main(void) {
  fill(x, N);
  const double first = strtod("1.5", NULL);
  if (errno == ERANGE) return 1;
  errno = 0;
  const long at = strtol("17", NULL, 10);
  if (errno) return 1;
  roots(x, N);
  if (!fopen("/dev/null", "r")) perror("open");
  printf("%g\n", first + x[at]);
}
