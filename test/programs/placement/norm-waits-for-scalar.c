// A sum, two scalar statements and a scaling loop run with no download of the sum.
// expect: device
// max-bytes-moved: 2500
// flags: -fopenmp
#include <stdio.h>
enum { N = 128 };
static long signal[N];

static void centre(long *v, int n) {
  long mean = 0;
  for (int i = 0; i < n; i++) mean += v[i];
  mean /= n;
  mean -= 1;
  for (int i = 0; i < n; i++) v[i] -= mean;
}

int main(void) {
  for (int step = 0; step < 1000; step++) {
#pragma omp parallel for
    for (int i = 0; i < N; i++) signal[i] += (i + step) % 5;
    centre(signal, N);
  }
  long total = 0;
  for (int i = 0; i < N; i++) total += signal[i] * i;
  printf("%ld\n", total);
}
