// Neighbouring loops keep their meaning if their arrays overlap, if one reads its neighbours'
// results, if a team's threads do more than steer, or if a name is needed later.
// expect: device
// flags: -fopenmp
#include <omp.h>
#include <stdio.h>

enum { N = 2000 };
static long a[N + 1], b[N + 1], c[N + 1];
static int visits;

static void add(long *to, const long *from, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) to[i] = (to[i] + from[i] + i) % 1013;
}

static void twice(long *first, long *second, long *third, long *fourth) {
  add(first, second, N);
  add(third, fourth, N);
}

static void show(long extra) {
  long sum = extra;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i <= N; i++) sum += (a[i] + 3 * b[i] + 7 * c[i]) * (i % 11);
  printf("%ld\n", sum);
}

static void counted(void) {
#pragma omp parallel num_threads(3)
  {
#pragma omp for
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma omp atomic
    visits++;
#pragma omp for
    for (int i = 0; i < N; i++) b[i] += a[i];
  }
}

static void knownToOne(void) {
#pragma omp parallel num_threads(2)
  {
    int own = 0;
#pragma omp single
    own = 1;
#pragma omp for
    for (int i = 0; i < 2; i++) c[i] = own;
#pragma omp for
    for (int i = 2; i < N; i++) c[i] += c[0] + c[1];
#pragma omp single
    c[0] = c[1] = 0;
  }
}

static long steps(int count) {
  long last = 0;
#pragma omp parallel
  for (int step = 0; step < count; step++) {
#pragma omp for
    for (int i = 1; i < N; i++) b[i] = (a[i - 1] + a[i + 1] + last) % 997;
#pragma omp single
    last += b[step + 1];
#pragma omp for nowait
    for (int i = 1; i < N; i++) a[i] = b[i];
#pragma omp barrier
  }
  return last;
}

int main(void) {
  for (int round = 0; round < 4; round++) {
    twice(a, b, c, a);
    show(0);
    twice(a, b, c, a + 1);
    show(0);
    counted();
    show(visits);
    knownToOne();
    show(0);
    show(steps(5));
    add(a, b, N);
    const long kept = round * 2;
    add(c, a, N);
    printf("%ld\n", kept);
  }
}
