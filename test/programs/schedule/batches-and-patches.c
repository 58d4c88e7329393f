// Maps large enough that a thread takes a batch of points, at sizes that leave every edge ragged.
// expect: device
// min-kernels: 14
// max-kernels: 14
// max-host-fallbacks: 0
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1200011 };
static int *a, *b, *c;

static void report(const char *name) {
  unsigned long sum = 0;
  for (int i = 0; i < COUNT; i++) sum = sum * 1000003 + (unsigned)c[i];
  printf("%s %lx\n", name, sum);
}

static void line(int first, int end, const int *x, int *y) {
#pragma omp parallel for
  for (int i = first; i < end; i++) {
    y[i] = x[i] + 1;
    y[i] += x[i] > 3 ? 2 * x[i] : b[i];
  }
}

static void bytes(int n, const unsigned char *x, unsigned char *y) {
#pragma omp parallel for
  for (int i = 1; i < n; i++) y[i] = x[i] * 3 + 1;
}

static int relax(int rows, int n) {
  int most = 0;
#pragma omp parallel for reduction(max : most)
  for (int i = 1; i < rows - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      c[i * n + j] = a[(i - 1) * n + j] + a[(i + 1) * n + j] - a[i * n + j - 1] + i - j;
      if (c[i * n + j] > most) most = c[i * n + j];
    }
  return most;
}

static void filter(int rows, int n) {
#pragma omp parallel for
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) {
      int sum = 0;
      if (i >= 2 && i < rows - 2 && j >= 2 && j < n - 2)
        for (int p = -2; p <= 2; p++)
          for (int q = -2; q <= 2; q++) sum += (p + 2 * q) * a[(i + p) * n + j + q];
      c[i * n + j] = sum;
    }
}

static void blur(int rows, int n) {
#pragma omp parallel for
  for (int i = 2; i < rows - 2; i++)
    for (int j = 2; j < n - 2; j++) {
      int sum = 0;
      for (int p = -2; p <= 2; p++)
        for (int q = -2; q <= 2; q++) sum += (p + 2 * q) * a[(i + p) * n + j + q];
      c[i * n + j] = sum;
    }
}

static void volume(int layers, int rows, int n) {
#pragma omp parallel for
  for (int i = 1; i < layers - 1; i++)
    for (int j = 1; j < rows - 1; j++)
      for (int k = 1; k < n - 1; k++) {
        const int at = (i * rows + j) * n + k;
        c[at] = a[at - rows * n] - 2 * a[at + n] + 3 * a[at + 1] + a[at + rows * n];
      }
}

static void turn(int layers, int rows, int n) {
#pragma omp parallel for
  for (int i = 0; i < layers; i++)
    for (int j = 0; j < rows; j++)
      for (int k = 1; k < n; k++)
        c[(k * rows + j) * layers + i] = a[(i * rows + j) * n + k] + b[(k * rows + j) * layers + i];
}

static void sweep(int rows, int n, int colour) {
#pragma looplift
  for (int i = 1; i < rows - 1; i++)
    for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2)
      c[i * n + j] = (c[(i - 1) * n + j] + c[i * n + j - 1] + c[i * n + j + 1]) % 1000;
}

int main(void) {
  a = malloc(COUNT * sizeof *a), b = malloc(COUNT * sizeof *b), c = calloc(COUNT, sizeof *c);
  unsigned state = 1;
  for (int i = 0; i < COUNT; i++) {
    a[i] = (state = state * 1664525 + 1013904223) >> 28;
    b[i] = state >> 20 & 7;
  }
  line(5, COUNT - 3, a, c), report("line");
  line(37, COUNT, c, c), report("in place");
  bytes(COUNT, (unsigned char *)a, (unsigned char *)c), report("bytes");
  printf("%d ", relax(1093, 1097)), report("relax");
  printf("%d ", relax(15001, 79)), report("narrow relax");
  printf("%d ", relax(100000, 12)), report("short relax");
  filter(1093, 1097), report("filter");
  blur(1093, 1097), report("blur");
  volume(103, 105, 107), report("volume");
  volume(397, 301, 9), report("short volume");
  turn(131, 7, 1301), report("turn");
  turn(3, 500, 700), report("thin turn");
  sweep(1093, 1097, 0), report("red");
  sweep(1094, 1096, 1), report("black");
  free(a), free(b), free(c);
}
