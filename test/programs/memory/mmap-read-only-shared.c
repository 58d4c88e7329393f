// Kernels that read a MAP_SHARED mapping see later writes to its file.
// expect: any
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
static long total(const int *v) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 1024; i++) sum += v[i];
  return sum;
}
int main(void) {
  int file = fileno(tmpfile()), seven = 7;
  if (ftruncate(file, 4096)) return 1;
  const int *v = mmap(0, 4096, PROT_READ, MAP_SHARED, file, 0);
  long before = total(v);
  if (pwrite(file, &seven, sizeof seven, 40) < 0) return 1;
  printf("%ld %ld\n", before, total(v));
}
