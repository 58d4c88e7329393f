// Private arrays that are each small enough, but together more than CUDA gives a thread, come from a
// heap.
// expect: device
#include <stdio.h>
#define M 8000
#define N 256
#define EACH(F) F(p) F(q) F(r) F(s) F(t) F(u) F(v) F(w) F(x)
#define DECLARE(name) double name[M];
#define FILL(name) name[k] = seed += 1;
#define ADD(name) sum += name[(pick[i] + (long)sum) % M];
double out[N];
int pick[N];
int main(void) {
  for (int i = 0; i < N; i++) pick[i] = i * 31;
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    EACH(DECLARE)
    double seed = i, sum = 0;
    for (int k = 0; k < M; k++) { EACH(FILL) }
    EACH(ADD)
    out[i] = sum;
  }
  printf("%.17g\n", out[N - 1]);
}
