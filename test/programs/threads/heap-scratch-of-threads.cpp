// A block that each thread allocates for one loop is as good as an array on its stack, so a packed
// product reaches the library. The near misses keep something in their blocks.
// expect: blas
// min-library-calls: 2
// flags: -fopenmp
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>
enum { N = 150, T = 32 };

static void show(const std::vector<double> &values) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); i++) sum += values[i] * (i % 29 + 1);
  std::printf("%.0f\n", sum);
}

static void withMalloc(int n, const double *a, const double *b, double *c) {
#pragma omp parallel
  {
    double *panel = (double *)std::malloc(sizeof(double) * T * T);
    if (!panel) std::abort();
#pragma omp for
    for (int jj = 0; jj < n; jj += T)
      for (int kk = 0; kk < n; kk += T) {
        const int columns = std::min<int>(T, n - jj), terms = std::min<int>(T, n - kk);
        for (int k = 0; k < terms; k++)
          for (int j = 0; j < columns; j++) panel[j * T + k] = b[(kk + k) * n + jj + j];
        for (int i = 0; i < n; i++)
          for (int j = 0; j < columns; j++)
            for (int k = 0; k < terms; k++) c[i * n + jj + j] += a[i * n + kk + k] * panel[j * T + k];
      }
    std::free(panel);
  }
}

static void withNew(int n, int tile, const double *a, const double *b, double *c) {
#pragma omp parallel
  {
    double *panel = new double[tile * tile];
#pragma omp for schedule(dynamic)
    for (int jj = 0; jj < n; jj += tile)
      for (int kk = 0; kk < n; kk += tile) {
        const int columns = std::min(tile, n - jj), terms = std::min(tile, n - kk);
        for (int k = 0; k < terms; k++)
          for (int j = 0; j < columns; j++) panel[j * tile + k] = b[(kk + k) * n + jj + j];
        for (int i = 0; i < n; i++)
          for (int j = 0; j < columns; j++)
            for (int k = 0; k < terms; k++) c[i * n + jj + j] += a[i * n + kk + k] * panel[j * tile + k];
      }
    delete[] panel;
  }
}

static void keptOverSteps(int n, double *c) {
#pragma omp parallel
  {
    double *last = (double *)std::malloc(sizeof(double) * N * N);
    for (int step = 0; step < 3; step++) {
#pragma omp for schedule(static)
      for (int i = 0; i < n * n; i++) {
        const double now = c[i];
        if (step > 0) c[i] += last[i];
        last[i] = now;
      }
    }
    std::free(last);
  }
}

static void setBefore(int n, double *c) {
#pragma omp parallel
  {
    double *weights = (double *)std::malloc(sizeof(double) * 3);
    weights[0] = 2;
#pragma omp for
    for (int i = 0; i < n * n; i++) {
      weights[1] = i % 3;
      c[i] += weights[0] * weights[1];
    }
    std::free(weights);
  }
}

static void withHiddenSize(int n, int size, double *c) {
#pragma omp parallel
  {
    double *row = (double *)std::malloc(sizeof(double) * size);
    const int size = 1;
#pragma omp for
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < n; j++) row[j] = c[i * n + j] + size;
      for (int j = 0; j < n; j++) c[i * n + j] = row[n - 1 - j];
    }
    std::free(row);
  }
}

int main() {
  std::vector<double> a(N * N), b(N * N), c(N * N);
  for (int i = 0; i < N * N; i++) a[i] = i % 7 - 3, b[i] = i % 5 - 1;
  withMalloc(N, a.data(), b.data(), c.data()), show(c);
  withNew(N, 24, b.data(), a.data(), c.data()), show(c);
  keptOverSteps(N, c.data()), show(c);
  setBefore(N, c.data()), show(c);
  withHiddenSize(N, N, c.data()), show(c);
}
