// A helper's four-trip loop under a host loop soon takes its array home, and launches no more.
// expect: device
// max-kernels: 4
// max-bytes-moved: 100000
#include <stdio.h>
#include <stdlib.h>

enum { Nodes = 4096, Corners = 4 };

static void deposit(double *load, const int *where, const double *amount, int count) {
  for (int c = 0; c < count; c++) load[where[c]] += amount[c];
}

int main(void) {
  double *load = malloc(Nodes * sizeof *load);
#pragma omp parallel for
  for (int i = 0; i < Nodes; i++) load[i] = i % 3;

  for (int cell = 0; cell < Nodes; cell++) {
    int where[Corners];
    double amount[Corners];
    char text[16];
    // Stands for anything that keeps the outer loop on the host.
    int digits = snprintf(text, sizeof text, "%d", cell);
    for (int c = 0; c < Corners; c++) {
      where[c] = (cell + 17 * c) % Nodes;
      amount[c] = 0.25 * digits + c;
    }
    deposit(load, where, amount, Corners);
  }

  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < Nodes; i++) sum += load[i] * (i % 7);
  printf("%.2f\n", sum);
  free(load);
}
