// Points that keep their elements in registers: with overlap, in place, and with stores that only
// some make, whose elements need not exist.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <stdio.h>
#include <stdlib.h>
enum { N = 3000 };

static void mix(int n, const int *list, const double *from, const double *x, double *a, double *b,
                double *rare) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const int at = list[i];
    a[i] = from[at];
    b[i] = from[at + 1] + x[i];
    if (i < n / 3 && a[i] > b[i]) rare[i] = a[i];
    a[i] += from[at + 2] * b[i];
    if (a[i] > 40) b[i] = -from[at + 3];
    a[i] -= x[i];
  }
}

static double *numbers(int count, int seed) {
  double *array = malloc(count * sizeof *array);
  for (int i = 0; i < count; i++) array[i] = (i * seed + 3) % 17;
  return array;
}

static void show(const double *array, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += array[i] * (i % 11 + 1);
  printf("%.0f\n", sum);
}

int main(void) {
  int *list = malloc(N * sizeof *list);
  for (int i = 0; i < N; i++) list[i] = i * 7 % N;
  double *from = numbers(N + 3, 5), *x = numbers(N, 2), *a = numbers(N, 3), *b = numbers(N, 4);
  double *rare = numbers(N / 3, 6);
  const double *inputs[] = {x, a, b, x};
  for (int round = 0; round < 4; round++) {
    mix(N, list, from, inputs[round], a, round == 3 ? a : b, rare);
    show(a, N), show(b, N), show(rare, N / 3);
  }
}
