// Kernels see the zeros that madvise(MADV_DONTNEED) leaves.
// expect: any
#include <stdio.h>
#include <sys/mman.h>
int main(void) {
  const long n = 1 << 12;
  double *a = mmap(0, n * 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int round = 0; round < 3; round++) {
    madvise(a, n * 8, MADV_DONTNEED);
#pragma omp parallel for
    for (long i = 0; i < n; i++) a[i] += 1;
  }
  printf("%g\n", a[n - 1]);
}
