// An unannotated loop whose pointer is one of two arrays follows them to the device.
// expect: device
// flags: -fopenmp
// max-bytes-moved: 1000
#include <stdio.h>

enum { N = 4096 };
static long query[N], key[N];

int main(int argc, char **argv) {
  long total = 0;
  for (int step = 0; step < 5; step++) {
#pragma omp parallel for
    for (int i = 0; i < N; i++) query[i] = i + step, key[i] = 3 * i % 17;
    for (int i = 0; i < N; i += 2)
      for (int which = 0; which < (i < N / 2 * argc ? 2 : 1); which++) {
        long *pair = which == 0 ? query : key;
        const long first = pair[i];
        pair[i] = 2 * first - pair[i + 1];
        pair[i + 1] += first;
      }
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < N; i++) total += query[i] * (i % 5) + key[i] * (i % 3);
  }
  printf("%ld\n", total);
}
