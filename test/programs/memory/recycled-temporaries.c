// A freed temporary serves the next request of its size, and is then a block like any other: the
// host may fill it, read it, grow it or hand it to a child, and calloc never gets one.
// expect: device
// flags: -fopenmp
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long fillAndSum(long *a, long n, long step) {
  long sum = 0;
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = i % 7 + step;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += a[n - 1 - i];
  return sum;
}

static long sumOf(const long *a, long n) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += a[i];
  return sum;
}

static void leaveSpares(long n) {
  for (int step = 0; step < 4; step++) {
    long *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
    printf("%ld ", fillAndSum(a, n, step) + fillAndSum(b, n, 9) + sumOf(a, n));
    free(a);
    free(b);
  }
}

static void reuse(long n) {
  leaveSpares(n);
  long *a = malloc(n * sizeof *a);
  for (long i = 0; i < n; i++) ((volatile long *)a)[i] = i;
  printf("filled %ld\n", sumOf(a, n));
  free(a);

  leaveSpares(n);
  a = calloc(n, sizeof *a);
  printf("zeros %ld\n", sumOf(a, n));
  free(a);

  leaveSpares(n);
  a = malloc(n * sizeof *a);
  fillAndSum(a, n, 5);
  a = realloc(a, 2 * n * sizeof *a);
  printf("grown %ld %ld\n", a[0], a[n - 1]);
  free(a);

  leaveSpares(n);
  a = aligned_alloc(1 << 16, n * sizeof *a);
  printf("aligned %d %ld\n", (uintptr_t)a % (1 << 16) == 0, fillAndSum(a, n, 3));
  free(a);

  leaveSpares(n);
  fflush(stdout);
  if (fork() == 0) {
    a = malloc(n * sizeof *a);
    for (long i = 0; i < n; i++) ((volatile long *)a)[i] = 2;
    _exit(a[0] + a[n - 1]);
  }
  int status = 0;
  wait(&status);
  printf("child %d\n", WEXITSTATUS(status));
}

int main(void) {
  reuse(1000);
  reuse(40000);
  // More sizes than there is room for.
  long total = 0;
  for (long n = 600; n < 1200; n++)
    for (int step = 0; step < 2; step++) {
      long *a = malloc(n * sizeof *a);
      total += fillAndSum(a, n, step);
      free(a);
    }
  printf("%ld\n", total);
}
