// A statically linked program, in which no symbol can be looked up at run time, saves and reads results.
// expect: device
// mirrors: eager
// flags: -static
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
enum { N = 1 << 18 };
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
  char *a = malloc(N);
  fill(a, N, 1);
  (void)!write(fileno(file), a, N);
  fill(a, N, 2);
  fwrite(a, 1, N, file);
  fill(a, N, 3);
  signal(SIGSEGV, SIG_DFL);
  printf("%u\n", hash(a, N));
  show(file);
  free(a);
}
