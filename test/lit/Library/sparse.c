// RUN: looplift %s --print-after=prepare -- -fopenmp | FileCheck %s

// CHECK-LABEL: region csrVector
// CHECK: all-rows (i in 0 .. n)
void csrVector(long n, const long *start, const int *column, const double *a, const double *x,
               double *y) {
#pragma looplift
  for (long i = 0; i < n; i++)
    for (long e = start[i]; e < start[i + 1]; e++) y[i] += a[e] * x[column[e]];
}

// The host cannot tell the mean length of these rows.
// CHECK-LABEL: region separateEnds
// CHECK-NOT: -rows
void separateEnds(int n, const int *start, const int *end, const double *a, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < end[i]; e++) y[i] += a[e];
}

// CHECK-LABEL: region csrMatrix
// CHECK: long-rows (i in 0 .. n) (j in 0 .. m)
// CHECK: map (i in 0 .. n) (j in 0 .. m)
void csrMatrix(int n, int m, const int *start, const int *column, const float *a,
               const float x[][m], float y[][m]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      for (int j = 0; j < m; j++) y[i][j] += a[e] * x[column[e]][j];
}

// Threads cannot share a row whose entries must be taken in order.
// CHECK-LABEL: region horner
// CHECK-NOT: -rows
void horner(int n, const int *start, const double *a, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++) y[i] = 2 * y[i] + a[e];
}

// CHECK-LABEL: region sampled
// CHECK: long-rows (i in 0 .. n)
// CHECK: row-teams (i in 0 .. n)
void sampled(int n, int m, const int *start, const int *column, const double x[][m], double *out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++) {
      double sum = 0;
      for (int k = 0; k < m; k++) sum += x[i][k] * x[column[e]][k];
      out[e] = sum;
    }
}

// CHECK-LABEL: region cooMatrix
// CHECK: map (run in
// CHECK: atomic y[0][place] += sum
void cooMatrix(int count, int m, const int *row, const int *column, const double *a,
               const double *x, double *y) {
#pragma looplift
  for (int e = 0; e < count; e++)
    for (int j = 0; j < m; j++) y[row[e] * m + j] += a[e] * x[column[e] * m + j];
}

// CHECK-LABEL: region cooProducts
// CHECK-NOT: (run in
void cooProducts(int count, int m, const int *row, const double *a, double *y) {
#pragma looplift
  for (int e = 0; e < count; e++)
    for (int j = 0; j < m; j++) y[row[e] * m + j] *= a[e];
}
