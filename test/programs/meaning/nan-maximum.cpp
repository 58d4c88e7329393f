// A maximum or minimum that takes its term when either is NaN ends as the extreme of the terms after
// the last NaN, in reductions, rows, columns, sparse rows, scans and scatters. Other spellings skip NaNs.
// expect: device
// min-kernels: 600
// max-host-fallbacks: 0
#include <algorithm>
#include <cmath>
#include <cstdio>
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
enum { SIDE = 40, N = SIDE * SIDE };
static double x[N], y[N], line[SIDE];
static float narrow[N];
static int bin[N], starts[SIDE + 1];

static void show(const char *name, const double *values, int count) {
  unsigned long hash = 0;
  for (int i = 0; i < count; i++) hash = hash * 31 + (std::isnan(values[i]) ? 7777 : (long)values[i]);
  std::printf("%s %lu\n", name, hash);
}

static void whole(int n, double start) {
  double most = start, least = start, skips = start, negated = start;
#pragma looplift
  for (int i = 0; i < n; i++) {
    most = MAX(most, x[i]);
    least = std::min(x[i], least);
    skips = std::max(skips, x[i]);
    if (!(x[i] <= negated)) negated = x[i];
  }
  const double all[] = {most, least, skips, negated};
  show("whole", all, 4);
}

// The order of the turns is not that of memory, and the term is read back from a store.
static void transposed(int n, double start) {
  double most = start;
#pragma looplift
  for (int j = 0; j < n; j++)
    for (int i = 0; i <= j; i++) {
      y[i * SIDE + j] = 2 * x[i * SIDE + j];
      if (i % 5 == 1) continue;
      most = MAX(most, y[i * SIDE + j] - 1);
    }
  show("transposed", &most, 1);
}

// The terms are gone once the loop has run.
static void inPlace(int n, double start) {
  std::copy_n(x, N, y);
  double most = start;
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      const double next = i + j;
      most = MAX(most, y[i * n + j] - next);
      y[i * n + j] = next;
    }
  show("in place", &most, 1);
  show("stores", y, N);
}

static void rows(int n, double start) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    float most = start;
    for (int j = 0; j < n; j++) most = std::max(narrow[i * n + j], most);
    for (int j = 0; j < n; j++) y[i * n + j] = narrow[i * n + j] - most;
  }
  show("rows", y, N);
#pragma looplift
  {
    for (int j = 0; j < n; j++) line[j] = start;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) line[j] = MIN(line[j], x[i * n + j]);
  }
  show("columns", line, SIDE);
#pragma looplift
  for (int i = 0; i < n; i++) {
    line[i] = start;
    for (int e = starts[i]; e < starts[i + 1]; e++) line[i] = MAX(line[i], x[e]);
  }
  show("sparse", line, SIDE);
}

static void running(int n, double start) {
  double most = start;
#pragma looplift
  for (int i = 0; i < n * n; i++) y[i] = most = MAX(most, x[i]);
  show("running", y, N);
  show("total", &most, 1);
#pragma looplift
  for (int i = 0; i < n; i++) {
    double least = start;
    for (int j = 0; j < n; j++) {
      y[i * n + j] = least;
      least = MIN(least, x[i * n + j]);
    }
    line[i] = least;
  }
  show("running in rows", y, N);
  show("totals", line, SIDE);
}

static void scattered(int n, double start) {
  std::fill_n(line, SIDE, start);
#pragma looplift
  for (int i = 0; i < n; i++) line[bin[i]] = MAX(line[bin[i]], x[i]);
  show("scattered", line, SIDE);
}

int main() {
  for (int i = 0; i <= SIDE; i++) starts[i] = i * i;
  const int places[][2] = {{-1, -1}, {0, -1}, {N - 1, -1}, {N - 7, 3 * SIDE + 38}, {79, 5 * SIDE + 20}};
  for (const auto &nans : places)
    for (const double start : {0., 5000., -5000., double(NAN)}) {
      for (int i = 0; i < N; i++) {
        x[i] = i == nans[0] || i == nans[1] ? NAN : (i * 37 % 101 - 50) * (N - i) / 100;
        narrow[i] = x[i];
        bin[i] = i * 7 % 13;
      }
      whole(N, start);
      whole(0, start);
      transposed(SIDE, start);
      inPlace(SIDE, start);
      rows(SIDE, start);
      running(SIDE, start);
      scattered(N, start);
    }
}
