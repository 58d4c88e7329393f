// The mapping follows the dependences and the strides.
// RUN: looplift %s --print-after=schedule 2>/dev/null | FileCheck %s

// CHECK-LABEL: region contiguousLast
// CHECK: map (j in 0 .. n) (i in 0 .. n)
void contiguousLast(int n, double *a) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[j * n + i] = i;
}

// CHECK-LABEL: region rowSums
// CHECK: row-teams (i in 0 .. n)
// CHECK: shared for j in 0 .. n Sum(
void rowSums(int n, const double *a, double *sums) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) sums[i] += a[i * n + j];
}

// CHECK-LABEL: region columnSums
// CHECK: column-teams (j in 0 .. n)
void columnSums(int n, const double *a, double *sums) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) sums[j] += a[i * n + j];
}

// CHECK-LABEL: region runningTotal
// CHECK: scan (i in 0 .. n) Sum(
void runningTotal(int n, long *a) {
#pragma looplift
  for (int i = 0; i < n; i++) a[i + 1] = a[i] + i;
}

// CHECK-LABEL: region histogram
// CHECK: atomic bins[
void histogram(int n, const int *keys, int *bins) {
#pragma looplift
  for (int i = 0; i < n; i++) bins[keys[i]] += 1;
}

// CHECK-LABEL: region firstLargest
// CHECK: map (i in 0 .. n) ArgMax(
int firstLargest(int n, const float *a) {
  float best = a[0];
  int at = 0;
#pragma looplift
  for (int i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

// CHECK-LABEL: region wavefront
// CHECK: for wave in
// CHECK-NEXT: map (
void wavefront(int n, int *a) {
#pragma looplift
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) a[i * n + j] = a[(i - 1) * n + j] * a[i * n + j - 1] % 7;
}

// CHECK-LABEL: region collapsed
// CHECK: map (i in 0 .. n) (j in 0 .. n)
void collapsed(int n, const int *at, int *a) {
  int window[4];
#pragma omp parallel for collapse(2) private(window)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < 4; k++) window[k] = at[j + k];
      a[at[i] + j] = window[i % 4];
    }
}

// CHECK-NOT: region recurrence
void recurrence(int n, double *a) {
#pragma looplift
  for (int i = 1; i < n; i++) a[i] = a[i - 1] * a[i] + 1;
}
