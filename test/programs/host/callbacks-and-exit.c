// Callbacks, tables of functions and exit handlers see fresh data, and cost no round trips.
// expect: device
// max-bytes-moved: 500000
#include <stdio.h>
#include <stdlib.h>

enum { N = 20000 };
static int weight[N];

static void grow(void) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) weight[i] = (weight[i] * 7 + i) % 1009;
}

static void shrink(void) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) weight[i] -= weight[i] / 8;
}

static int byWeight(const void *left, const void *right) {
  return weight[*(const int *)left] * 8 + *(const int *)left - weight[*(const int *)right] * 8 -
         *(const int *)right;
}

static void farewell(void) { printf("at exit %d\n", weight[N - 1]); }

int main(void) {
  atexit(farewell);
  void (*const steps[])(void) = {grow, shrink};
  for (int round = 0; round < 40; round++) steps[round % 2]();
  int order[] = {0, 1, 2, 3, 4, 5, 6, 7};
  qsort(order, 8, sizeof order[0], byWeight);
  for (int i = 0; i < 8; i++) printf("%d\n", order[i]);
  grow();
}
