// A loop that its source confines to one thread keeps its order, and is lifted if analysis allows.
// expect: device
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>
enum { N = 1000 };
static int last[8], key[N], order[N], a[4][N], asked;
static int worthIt(void) { return __atomic_add_fetch(&asked, 1, __ATOMIC_RELAXED) > 0; }
static inline int isLarge(int n) { return n > 100; }

static void show(void) {
  for (int k = 0; k < 8; k++) printf("%d ", last[k]), last[k] = 0;
  printf("%d %d %d\n", a[0][5], a[3][N - 1], asked);
}
static void scatter(void) {
#pragma omp for
  for (int i = 0; i < N; i++) last[key[i]] = i;
}
static void permute(void) {
#pragma omp for
  for (int i = 0; i < N; i++) a[0][order[i]] += i;
}
static void fill(int *row) {
#pragma omp loop bind(thread)
  for (int i = 0; i < N; i++) row[i] += 1;
}

int main(int argc, char **argv) {
  const int distinct = argc > 5;
  for (int i = 0; i < N; i++) key[i] = i % 8, order[i] = i * 7 % N;
#pragma omp parallel for num_threads(1)
  for (int i = 0; i < N; i++) last[key[i]] = i;
  show();
#pragma omp parallel for num_threads(distinct ? 4 : 1)
  for (int i = 0; i < N; i++) last[key[i]] = i;
  show();
#pragma omp parallel for num_threads(argc)
  for (int i = 0; i < N; i++) a[0][i] += i;
  scatter(), show();
#pragma omp parallel if (distinct)
  {
#pragma omp for
    for (int i = 0; i < N; i++) last[key[i]] = i;
  }
  show();
#pragma omp parallel
  permute();
#pragma omp taskloop
  for (int i = 0; i < N; i++) last[key[i]] = i;
#pragma omp taskloop if (taskloop : argc > 0)
  for (int i = 0; i < N; i++) a[3][i] = i;
  show();
#pragma omp teams distribute num_teams(1)
  for (int i = 0; i < N; i++) last[key[i]] = i;
#pragma omp parallel num_threads(4)
  fill(a[omp_get_thread_num()]);
  show();
#pragma omp parallel for if (worthIt())
  for (int i = 0; i < N; i++) a[0][i] += 1;
#pragma omp parallel for schedule(dynamic, worthIt())
  for (int i = 0; i < N; i++) a[0][i] += 1;
#pragma omp parallel for if (parallel : isLarge(N * argc)) num_threads(omp_get_max_threads())
  for (int i = 0; i < N; i++) a[0][order[i]] += 1;
  show();
}
