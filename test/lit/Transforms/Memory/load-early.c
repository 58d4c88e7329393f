// Which reads may run ahead of the stores of other points.
// RUN: looplift %s --print-after=load-early 2>/dev/null | FileCheck %s

// CHECK-LABEL: region guarded
// CHECK: early int key = key[i]
// CHECK-NEXT: early float x = key > 0 ? x[key] : 0.0f
void guarded(int n, const int *key, const float *x, float *y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (key[i] > 0) y[i] = x[key[i]];
}

// `x` may be `y` itself.
// CHECK-LABEL: region in_place
// CHECK-NOT: early float x
// CHECK: y[i] += x[i]
void in_place(int n, const float *x, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    y[i] *= 2;
    y[i] += x[i];
  }
}

// A read that passes a store to another array needs the launcher's check.
// CHECK-LABEL: region pairs
// CHECK: early float x = x[i * 2L + 1]
// CHECK: if arrays overlap
// CHECK-NOT: early
void pairs(int n, const float *x, float *y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[2 * i] = x[2 * i];
    y[2 * i + 1] = x[2 * i + 1];
  }
}

// CHECK-LABEL: region window
// CHECK-COUNT-3: early float x
// CHECK-NOT: for d
void window(int n, const float *x, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int d = 0; d < 3; d++) sum += x[i + d];
    y[i] = sum;
  }
}

// Only the read that runs across the rows goes through shared memory.
// CHECK-LABEL: region turn
// CHECK: crossed map (i in 0 .. n) (j in 0 .. n)
// CHECK-NEXT: early float x = x[j][i]
// CHECK-NEXT: y[i][j] = x + z[i][j]
void turn(int n, const float *x, const float *z, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i * n + j] = x[j * n + i] + z[i * n + j];
}

// CHECK-LABEL: region straight
// CHECK-NOT: crossed
void straight(int n, const float *x, const float *z, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[j * n + i] = x[j * n + i] + z[j];
}

// CHECK-LABEL: region smooth
// CHECK: early float x = x[i - 1L][j]
// CHECK: leading float x = x[i + 1L][j]
// CHECK: early float x = x[i][j]
void smooth(int n, const float *x, float *y) {
#pragma looplift
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < n; j++) y[i * n + j] = x[(i - 1) * n + j] + x[(i + 1) * n + j] + x[i * n + j];
}

// Doubles keep the memory busy as they are.
// CHECK-LABEL: region smooth_doubles
// CHECK-NOT: leading
void smooth_doubles(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < n; j++) y[i * n + j] = x[(i - 1) * n + j] + x[(i + 1) * n + j] + x[i * n + j];
}
