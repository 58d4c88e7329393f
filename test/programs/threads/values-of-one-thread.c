// What one thread sets in a single, or each draws in its turn, is that thread's own in a shared loop.
// expect: device
// flags: -fopenmp
#include <stdio.h>

enum { N = 400 };
static int marks[N];

static void show(void) {
  int sum = 0;
  for (int i = 0; i < N; i++) sum += marks[i];
  printf("%d\n", sum);
}

int main(void) {
  int own, tickets = 0;
#pragma omp parallel num_threads(4) private(own)
  {
    own = 0;
#pragma omp single
    own = 1;
#pragma omp for
    for (int i = 0; i < N; i++) marks[i] = own;
  }
  show();
#pragma omp parallel num_threads(4)
  {
    int ticket;
#pragma omp atomic capture
    ticket = tickets++;
#pragma omp for
    for (int i = 0; i < N; i++) marks[i] = ticket;
  }
  show();
#pragma omp parallel num_threads(4)
  {
    int common;
#pragma omp single copyprivate(common)
    common = tickets;
#pragma omp for
    for (int i = 0; i < N; i++) marks[i] = common;
  }
  show();
}
