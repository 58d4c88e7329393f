// Shared loops whose threads bring different values, or keep something from one loop to the next,
// have promised no independence.
// expect: any
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
enum { N = 256, Threads = 4 };
static long in[N], out[N], lines[Threads][8];

static void smooth(long *line, int n) {
#pragma omp for
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 8; k++) line[k] = in[(i + k) % N];
    out[i] = line[in[i] % 8] + line[7 - in[i] % 8];
  }
}

struct Worker { long *line; };
static void throughStruct(struct Worker worker) {
#pragma omp for
  for (int i = 0; i < N; i++) {
    worker.line[in[i] % 8] = i;
    out[i] += worker.line[in[i] % 8];
  }
}

static void carried(void) {
  long kept[N];
#pragma omp for schedule(static)
  for (int i = 0; i < N; i++) kept[i] = 3 * in[i];
#pragma omp for schedule(static)
  for (int i = 0; i < N; i++) out[i] += kept[i] += 1;
}

static void inChunks(void) {
  long running[1];
#pragma omp for schedule(static, 4)
  for (int i = 0; i < N; i++) {
    if (i % 4 == 0) running[0] = 0;
    out[i] += running[0] += in[i];
  }
}

int main(void) {
  for (int i = 0; i < N; i++) in[i] = i * i % 23;
#pragma omp parallel num_threads(Threads)
  {
    smooth(lines[omp_get_thread_num()], N);
    throughStruct((struct Worker){lines[omp_get_thread_num()]});
    carried();
    inChunks();
  }
  unsigned long hash = 0;
  for (int i = 0; i < N; i++) hash = hash * 31 + out[i];
  printf("%lu\n", hash);
}
