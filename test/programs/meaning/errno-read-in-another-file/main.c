// A file with no loops of its own reads the errno that another file's loop sets.
// expect: device
// warning: loops that could set errno run on the host, because
// skip-verify: the warning would count as a report
#include <errno.h>
#include <stdio.h>
enum { N = 4096 };
void fill(double *x, int n);
void roots(double *x, int n);
static double x[N];

int main(void) {
  fill(x, N);
  errno = 0;
  roots(x, N);
  printf("%d %g\n", errno == EDOM, x[N - 1]);
}
