// A launch stands where its loop stood: inside single, master, task and teams, and after its tasks.
// expect: device
// flags: -fopenmp
// skip-verify: tasks and teams run beside the host's loop
#include <omp.h>
#include <stdio.h>
#include <unistd.h>
enum { N = 1000 };
static double a[N], b[N];

static void show(const char *what) {
  double sum = 0;
  for (int i = 0; i < N; i++) sum += a[i] + 3 * b[i];
  printf("%s: %g\n", what, sum);
}
static void bump(void) {
#pragma omp single
  for (int i = 0; i < N; i++) a[i] += 1;
}
static void pipeline(void) {
#pragma omp task depend(out : a)
  usleep(20000), a[7] = 1000;
#pragma omp task depend(in : a)
  for (int i = 0; i < N; i++) b[i] += a[i];
#pragma omp task depend(out : a[0])
  usleep(20000), a[0] = 5000;
#pragma omp target teams distribute parallel for nowait depend(in : a[0]) depend(in : a) map(a, b)
  for (int i = 0; i < N; i++) b[i] += a[i];
#pragma omp taskwait
}

int main(void) {
#pragma omp parallel num_threads(4)
  {
#pragma omp single
#pragma omp taskloop
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma omp master
#pragma omp target teams distribute parallel for map(b)
    for (int i = 0; i < N; i++) b[i] += 1;
#ifdef _OPENMP
#pragma omp barrier
#endif
#pragma omp master taskloop
    for (int i = 0; i < N; i++) b[i] += 1;
    bump();
  }
  show("single");
#pragma omp teams num_teams(4)
  {
#pragma omp distribute
    for (int i = 0; i < N; i++) a[i] += i % 11;
#pragma omp distribute parallel for
    for (int i = 0; i < N; i++) b[i] += 1;
  }
#pragma omp target map(a)
  {
#pragma omp teams distribute parallel for
    for (int i = 0; i < N; i++) a[i] += 1;
  }
#pragma omp teams num_teams(2)
  {
    if (omp_get_team_num() == 0) b[0] += 1;
#pragma omp distribute
    for (int i = 0; i < N; i++) a[i] += 1;
  }
  show("teams");
#pragma looplift
  for (int step = 0; step < 2; step++) {
#pragma omp parallel num_threads(3)
    {
#pragma omp atomic
      a[0] += 1;
    }
#pragma omp parallel for
    for (int i = 0; i < N; i++) b[i] += a[i];
  }
#pragma omp simd collapse(2)
  for (int i = 0; i < 10; i++)
    for (int j = 0; j < 100; j++) b[100 * i + j] += omp_get_thread_num();
  show("inside");
#pragma omp parallel num_threads(2)
#pragma omp single
  pipeline();
  show("tasks");
}
