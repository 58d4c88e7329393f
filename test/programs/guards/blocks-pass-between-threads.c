// Small blocks that short-lived threads free are neither handed out twice nor lost.
// expect: device
// flags: -pthread
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 100000, Blocks = 2000 };
static unsigned char *blocks[Blocks];
static long damaged;

static size_t size_of(int index) { return 1 + index % 250; }

static void *churn(void *round) {
  for (int i = 0; i < Blocks; i++) {
    if (blocks[i]) damaged += blocks[i][0] != i % 251 || blocks[i][size_of(i) - 1] != i % 251;
    free(blocks[i]);
    blocks[i] = memset(malloc(size_of(i)), i % 251, size_of(i));
    if (i % 3 != (long)round % 3) continue;
    free(blocks[i / 2]);
    blocks[i / 2] = NULL;
  }
  return NULL;
}

int main(void) {
  double *a = malloc(N * sizeof *a);
#pragma omp parallel for
  for (int i = 0; i < N; i++) a[i] = i;
  size_t early = 0;
  for (long round = 0; round < 300; round++) {
    pthread_t thread;
    pthread_create(&thread, NULL, churn, (void *)round);
    pthread_join(thread, NULL);
    if (round == 20) early = mallinfo2().uordblks;
  }
  printf("%ld damaged, heap %s, %g\n", damaged,
         mallinfo2().uordblks < early + (1 << 20) ? "steady" : "grows", a[N - 1]);
}
