// Threads keep their static shares, and no barrier holds back one that another waits for.
// expect: device
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
#define single float
#define barrier 0
enum { N = 1000 };
static double a[N], b[N], ofQuarter[4];
static int owner[N], done;

static void fill(void) {
#pragma omp for schedule(dynamic) nowait
  for (int i = 0; i < N; i++) a[i] = i;
}
int inTeam(int i) { return 2 * i; }
#pragma omp declare variant(inTeam) match(construct = {parallel})
int base(int i) { return i; }

int main(void) {
#pragma omp parallel num_threads(2)
  {
    for (int seen = 0; omp_get_thread_num() == 0 && !seen;) {
#pragma omp atomic read seq_cst
      seen = done;
    }
    fill();
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < N; i++) owner[i] = 1;
#pragma omp atomic write seq_cst
    done = 1;
  }
#pragma omp parallel num_threads(4)
  {
    int me = omp_get_thread_num();
    double sum = 0;
#pragma omp for schedule(static, N / 4)
    for (int i = 0; i < N; i++) sum += a[i];
    ofQuarter[me] = sum;
  }
#pragma omp parallel num_threads(4)
  {
    int me = omp_get_thread_num();
#pragma omp for
    for (int i = 0; i < N; i++) owner[i] = me;
  }
#pragma omp parallel num_threads(4)
  {
#pragma omp for nowait schedule(static)
    for (int i = 0; i < N; i++) b[i] = (single)a[i] + barrier;
#pragma omp for nowait schedule(static)
    for (int i = 0; i < N; i++) b[i] *= 2;
  }
#pragma omp parallel for
  for (int i = 0; i < N; i++) a[i] = base(i);
  printf("%g %g %d %g %g\n", ofQuarter[0], ofQuarter[3], owner[N - 1], b[9], a[5]);
}
