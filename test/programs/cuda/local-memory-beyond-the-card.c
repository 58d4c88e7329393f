// CUDA sets private arrays aside for every thread that the card can hold. The first loop's fit. The
// second's, at 523,440 bytes a thread, need 142 GB on an H100, so it runs on the host.
// expect: device
// max-kernels: 1
// warning: no room for each thread's private arrays
#include <stdio.h>
#define N 256
#define EACH(F) F(p) F(q) F(r) F(s) F(t) F(u) F(v) F(w) F(x)
#define DECLARE(name) double name[M];
#define FILL(name) name[k] = seed += 1;
#define ADD(name) sum += name[(pick[i] + (long)sum) % M];
double out[N];
int pick[N];

static void small(void) {
  enum { M = 100 };
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    EACH(DECLARE)
    double seed = i, sum = 0;
    for (int k = 0; k < M; k++) { EACH(FILL) }
    EACH(ADD)
    out[i] = sum;
  }
}

static void large(void) {
  enum { M = 7270 };
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    EACH(DECLARE)
    double seed = i, sum = 0;
    for (int k = 0; k < M; k++) { EACH(FILL) }
    EACH(ADD)
    out[i] += sum;
  }
}

int main(void) {
  for (int i = 0; i < N; i++) pick[i] = i * 31;
  small();
  large();
  large();
  printf("%.17g\n", out[N - 1]);
}
