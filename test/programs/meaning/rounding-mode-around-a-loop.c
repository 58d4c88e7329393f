// A loop under a rounding mode other than to-nearest runs on the host, and rounds that way.
// expect: host
// flags: -frounding-math
#include <fenv.h>
#include <stdio.h>
enum { N = 4096 };
static double x[N], bound[2][N];
static void thirds(double *out, int mode) {
  fesetround(mode);
#pragma looplift
  for (int i = 0; i < N; i++) out[i] = x[i] / 3;
  fesetround(FE_TONEAREST);
}
int main(void) {
  for (int i = 0; i < N; i++) x[i] = 3 * i + 1;
  thirds(bound[0], FE_DOWNWARD), thirds(bound[1], FE_UPWARD);
  printf("%a %a\n", bound[0][9], bound[1][9]);
}
