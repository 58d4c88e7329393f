// A flat 2-D stencil runs on the device in memory that other code allocated.
// expect: device
// min-kernels: 1
// max-host-fallbacks: 0
#include <stdio.h>
double *lend(int which); // as from NumPy or acc_malloc
static void blur(int n, const double *in, double *out) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      out[i * n + j] += in[(i - 1) * n + j] + in[(i + 1) * n + j] + in[i * n + j - 1] + in[i * n + j + 1];
}
int main(void) {
  double *in = lend(0), *out = lend(1), sum = 0;
  for (int i = 0; i < 4096; i++) in[i] = i % 11;
  blur(64, in, out);
  for (int i = 0; i < 4096; i++) sum += out[i];
  printf("%.0f\n", sum);
}
