// A signal handler may read an array while its thread launches loops on it, or is in malloc.
// expect: any
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
static int a[4096];
static volatile sig_atomic_t ticks, seen;
static void tick(int number) { seen = a[ticks++ % 4096]; }
int main(void) {
  signal(SIGALRM, tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);
  int steps = 0;
  for (; steps < 10000; steps++) {
    free(malloc(64 + steps % 64));
#pragma omp parallel for
    for (int i = 0; i < 4096; i++) a[i] += 1;
  }
  signal(SIGALRM, SIG_IGN);
  long sum = 0;
  for (int i = 0; i < 4096; i++) sum += a[i];
  printf("%ld\n", sum);
}
