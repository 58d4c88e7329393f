// A loop covers all of a mapping that mremap grew in place.
// expect: any
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
int main(void) {
  const long small = 1 << 12, n = 1 << 16;
  double *a = mmap(0, n * 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(a, n * 8);
  a = mmap(a, small * 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  a = mremap(a, small * 8, n * 8, MREMAP_MAYMOVE);
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = 1;
  double s = 0;
  for (long i = 0; i < n; i++) s += a[i];
  printf("%g\n", s);
}
