// Rows reached through pointers: evenly in one block, allocated one by one, and ragged.
// expect: blas
// min-kernels: 8
// max-host-fallbacks: 2
#include <cstdio>
#include <cstdlib>
#include <vector>

static void multiply(int n, double **a, double **b, double **c) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}

static void addRowAbove(int n, double **a) {
#pragma looplift
  for (int i = 1; i < n; i++)
    for (int j = 0; j <= i - 1; j++) a[i][j] += a[i - 1][j] - a[0][0];
}

static void rowSums(int n, int *const *rows, const int *lengths, long *sums) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const int *row = rows[i];
    for (int j = 0; j < lengths[i]; j++) sums[i] += row[j];
  }
}

static double hash(int n, double **a) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) sum += a[i][j] * ((i + 3 * j) % 7);
  return sum;
}

int main() {
  const int n = 48;
  double *even[n], *apart[n], *product[n], *triangle[n];
  std::vector<double> block(n * (n + 3));
  for (int i = 0; i < n; i++) {
    even[i] = &block[i * (n + 3)];
    apart[i] = static_cast<double *>(std::malloc((n + i % 5 * 4) * sizeof(double)));
    product[i] = static_cast<double *>(std::calloc(n + i % 3 * 4, sizeof(double)));
    triangle[i] = static_cast<double *>(std::malloc((i + 1) * sizeof(double)));
    for (int j = 0; j < n; j++) even[i][j] = (i + j) % 5, apart[i][j] = (i * j) % 3;
    for (int j = 0; j <= i; j++) triangle[i][j] = i - j % 4;
  }
  multiply(n, even, apart, product);
  addRowAbove(n, product);
  addRowAbove(n, even);
  addRowAbove(n, triangle);
  std::printf("%g %g %g\n", hash(n, product), hash(n, even), hash(n, triangle));
  // Two rows are one, so the order of the iterations matters.
  double *const spare = apart[9];
  apart[9] = apart[7];
  addRowAbove(n, apart);
  std::printf("%g\n", hash(n, apart));
  apart[9] = spare;

  std::vector<std::vector<float>> grid(n, std::vector<float>(n, 1)), next = grid;
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) next[i][j] = grid[i - 1][j] + grid[i][j + 1] + i;
  std::printf("%g %g\n", next[5][6], next[0][3]);

  std::vector<int> values(n * n), elsewhere(n, 2), lengths(n);
  std::vector<int *> rows(n);
  std::vector<long> sums(n);
  for (int i = 0, at = 0; i < n; at += lengths[i++]) rows[i] = &values[at], lengths[i] = i * 5 % 17;
  for (int i = 0; i < n * n; i++) values[i] = i % 11;
  rowSums(n, rows.data(), lengths.data(), sums.data());
  rows[3] = &values[100];
  rowSums(n, rows.data(), lengths.data(), sums.data());
  rows[4] = elsewhere.data();
  rowSums(n, rows.data(), lengths.data(), sums.data());
  std::printf("%ld %ld %ld\n", sums[3], sums[4], sums[n - 1]);
  for (int i = 0; i < n; i++) std::free(apart[i]), std::free(product[i]), std::free(triangle[i]);
}
