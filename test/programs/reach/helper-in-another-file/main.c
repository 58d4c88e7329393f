// The loop calls a small pure helper that another translated file of the program defines.
// expect: device
// links: yes
// min-kernels: 1
#include <stdio.h>
unsigned scramble(unsigned x);
static unsigned out[4096];
int main(void) {
#pragma omp parallel for
  for (int i = 0; i < 4096; i++) out[i] = scramble(i);
  unsigned sum = 0;
  for (int i = 0; i < 4096; i++) sum += out[i];
  printf("%u\n", sum);
}
