// A build with AddressSanitizer, which has its own allocator and fault handler, runs with no report.
// expect: device
// mirrors: eager
// flags: -fsanitize=address
#include <stdio.h>
#include <stdlib.h>
enum { N = 1 << 18 };
static char global[N];
static void fill(char *a, long n, int seed) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = 'a' + (i / 5 + seed) % 23;
}
static unsigned hash(const char *a, long n) {
  unsigned h = 0;
  for (long i = 0; i < n; i++) h = h * 31 + a[i];
  return h;
}
static void show(FILE *file) {
  unsigned size = 0, h = 0;
  rewind(file);
  for (int c; (c = getc(file)) != EOF; size++) h = h * 31 + c;
  printf("%u bytes, hash %u\n", size, h);
}
int main(void) {
  FILE *file = tmpfile();
  char local[N], *heap = malloc(N), *arrays[] = {global, local, heap};
  for (int k = 0; k < 3; k++) {
    fill(arrays[k], N, k);
    printf("%u\n", hash(arrays[k], N));
    fill(arrays[k], N, k + 3);
    fwrite(arrays[k], 1, N, file);
  }
  show(file);
  fclose(file);
  fill(heap, N, 7), fill(global, N, 8); // The leak check reads these at exit.
  static char *volatile kept;
  kept = heap;
}
