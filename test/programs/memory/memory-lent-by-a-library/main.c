// An array that other code allocated, as NumPy does, stays on the device from step to step.
// expect: device
// min-kernels: 20
// max-bytes-moved: 1500000
#include <stdio.h>
double *lend(void); // memory whose allocation the runtime does not see
int main(void) {
  double *a = lend(), sum = 0;
  for (int step = 0; step < 20; step++) {
#pragma omp parallel for
    for (int i = 0; i < 65536; i++) a[i] += i % 4;
  }
  for (int i = 0; i < 65536; i++) sum += a[i];
  printf("%.0f\n", sum);
}
