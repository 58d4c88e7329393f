// expect: device
// min-kernels: 21
// max-bytes-moved: 130000
// The arena is 48,000 bytes, and a step may move only the page that the host reads.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 2000 };

struct Model {
  double *arena;
  size_t count;
};

static void clear_gradients(struct Model *model) {
  if (model->arena) memset(model->arena + N, 0, model->count * sizeof(double));
}

int main(void) {
  struct Model model = {calloc(3 * N, sizeof(double)), N};
  double *weights = model.arena, *gradients = weights + N, *next = gradients + N;
  double watched = 0;
  for (int step = 0; step < 20; step++) {
    clear_gradients(&model);
#pragma omp parallel for
    for (int i = 0; i < N; i++) gradients[i] += i % 7 + step;
#pragma omp parallel for
    for (int i = 0; i < N; i++) next[i] = weights[i] + gradients[i];
    watched += weights[3];
    memcpy(weights, next, N * sizeof *next);
    watched += weights[3];
  }
  memmove(weights + 1, weights, 100 * sizeof *weights);
  printf("%g %g %g %g\n", watched, weights[4], weights[N - 1], gradients[5]);

  // A fill also clears the pointers beside what a loop wrote.
  struct Node {
    double value, *link;
  } *nodes = malloc(100 * sizeof *nodes);
  for (int i = 0; i < 100; i++) nodes[i].link = weights;
#pragma omp parallel for
  for (int i = 0; i < 100; i++) nodes[i].value = i;
  memset(nodes, 0, 100 * sizeof *nodes);
  printf("%d\n", nodes[50].link == NULL);
  return 0;
}
