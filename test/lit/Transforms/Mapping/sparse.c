// RUN: looplift %s --print-after=prepare -- -fopenmp | FileCheck %s
#include <math.h>

// CHECK-LABEL: region "csrVector"
// CHECK: sparse-rows {{.*}} entries Terms
void csrVector(long n, const long *start, const int *column, const double *a, const double *x,
               double *y) {
#pragma looplift
  for (long i = 0; i < n; i++)
    for (long e = start[i]; e < start[i + 1]; e++) y[i] += a[e] * x[column[e]];
}

// CHECK-LABEL: region "cleared"
// CHECK: sparse-rows {{.*}} entries Terms
// CHECK-NOT: %y[
// CHECK: single
// CHECK-NEXT: store %y[
void cleared(int n, const int *start, const double *a, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int e = start[i]; e < start[i + 1]; e++) y[i] += a[e];
  }
}

// Only the thread of a row can work out these terms.
// CHECK-LABEL: region "offDiagonal"
// CHECK: sparse-rows
void offDiagonal(int n, const int *start, const int *column, const double *a, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++) y[i] += column[e] != i ? a[e] : 0;
}

// CHECK-LABEL: region "fromMean"
// CHECK: sparse-rows
void fromMean(int n, const int *start, const double *mean, const double *a, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    const double own = sqrt(mean[i]);
    for (int e = start[i]; e < start[i + 1]; e++) y[i] += fabs(a[e] - own);
  }
}

// A second pass needs the whole row.
// CHECK-LABEL: region "normalised"
// CHECK-NOT: sparse-
void normalised(int n, const int *start, const double *a, double *out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int e = start[i]; e < start[i + 1]; e++) sum += a[e];
    for (int e = start[i]; e < start[i + 1]; e++) out[e] = a[e] / sum;
  }
}

// A part of a row could start after another has changed the first entry.
// CHECK-LABEL: region "fromFirst"
// CHECK: long-rows (%i{{[.0-9]*}} in
// CHECK: teams (%i{{[.0-9]*}} in
void fromFirst(int n, const int *start, double *a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const double first = a[start[i]];
    for (int e = start[i]; e < start[i + 1]; e++) a[e] -= first;
  }
}

// The rows may have gaps between them.
// CHECK-LABEL: region "separateEnds"
// CHECK: sparse-rows
void separateEnds(int n, const int *start, const int *end, const double *a, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < end[i]; e++) y[i] += a[e];
}

// CHECK-LABEL: region "csrMatrix"
// CHECK: sparse-rows (%i{{[.0-9]*}} in {{.*}}, %j{{[.0-9]*}} in
void csrMatrix(int n, int m, const int *start, const int *column, const float *a,
               const float x[][m], float y[][m]) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      for (int j = 0; j < m; j++) y[i][j] += a[e] * x[column[e]][j];
}

// Threads cannot share a row whose entries must be taken in order.
// CHECK-LABEL: region "horner"
// CHECK-NOT: {{sparse-|-rows}}
void horner(int n, const int *start, const double *a, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++) y[i] = 2 * y[i] + a[e];
}

// CHECK-LABEL: region "sampled"
// CHECK: sparse-rows {{.*}} entries Nested
void sampled(int n, int m, const int *start, const int *column, const double x[][m], double *out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++) {
      double sum = 0;
      for (int k = 0; k < m; k++) sum += x[i][k] * x[column[e]][k];
      out[e] = sum;
    }
}

// Neighbouring entries would not make the same calls of their teams.
// CHECK-LABEL: region "partlySampled"
// CHECK-NOT: sparse-rows {{.*}} entries Nested
void partlySampled(int n, int m, const int *start, const int *column, const double x[][m],
                   double *out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      if (column[e] > i) {
        double sum = 0;
        for (int k = 0; k < m; k++) sum += x[i][k] * x[column[e]][k];
        out[e] = sum;
      }
}

// CHECK-LABEL: region "cooVector"
// CHECK: scattered-rows (%e{{[.0-9]*}} in
void cooVector(int count, const int *row, const int *column, const double *a, const double *x,
               double *y) {
#pragma looplift
  for (int e = 0; e < count; e++) y[row[e]] += a[e] * x[column[e]];
}

// CHECK-LABEL: region "histogram"
// CHECK-NOT: scattered-rows
void histogram(int count, const int *bin, const double *a, double *y) {
#pragma looplift
  for (int e = 0; e < count; e++) y[bin[e]] += a[e];
}

// CHECK-LABEL: region "cooMatrix"
// CHECK: scattered-rows (%e{{[.0-9]*}} in
// CHECK: update %y[0][%place] Sum %term
void cooMatrix(int count, int m, const int *row, const int *column, const double *a,
               const double *x, double *y) {
#pragma looplift
  for (int e = 0; e < count; e++)
    for (int j = 0; j < m; j++) y[row[e] * m + j] += a[e] * x[column[e] * m + j];
}

// CHECK-LABEL: region "cooProducts"
// CHECK-NOT: scattered-rows
void cooProducts(int count, int m, const int *row, const double *a, double *y) {
#pragma looplift
  for (int e = 0; e < count; e++)
    for (int j = 0; j < m; j++) y[row[e] * m + j] *= a[e];
}
