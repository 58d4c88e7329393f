// Which reads may run ahead of the stores of other points.
// RUN: looplift %s --print-after=load-early 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "guarded"
// CHECK: = %key[i64(%i)] timing early
// CHECK-NEXT: = select(%key.2 > 0:i32, %x[i64(%key.2)], 0.0:f32) timing early
void guarded(int n, const int *key, const float *x, float *y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (key[i] > 0) y[i] = x[key[i]];
}

// `x` may be `y` itself.
// CHECK-LABEL: region "in_place"
// CHECK-NOT: = %x[{{.*}} timing early
// CHECK: store %y[{{.*}} + %x[i64(%i)]
void in_place(int n, const float *x, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    y[i] *= 2;
    y[i] += x[i];
  }
}

// A read that passes a store to another array needs the launcher's check.
// CHECK-LABEL: region "pairs"
// CHECK: = %x[i64(%i) * 2 + 1] timing early
// CHECK: if-arrays-overlap
// CHECK-NOT: early
void pairs(int n, const float *x, float *y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[2 * i] = x[2 * i];
    y[2 * i + 1] = x[2 * i + 1];
  }
}

// CHECK-LABEL: region "window"
// CHECK-COUNT-3: = %x[{{.*}} timing early
// CHECK-NOT: for %d{{[.0-9]*}} in
void window(int n, const float *x, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int d = 0; d < 3; d++) sum += x[i + d];
    y[i] = sum;
  }
}

// Only the read that runs across the rows goes through shared memory.
// CHECK-LABEL: region "turn"
// CHECK: map (%i{{[.0-9]*}} in {{.*}}, %j{{[.0-9]*}} in {{.*}} transposes
// CHECK-NEXT: = %x[i64(%j)][i64(%i)] timing early
// CHECK-NEXT: store %y[{{.*}} = %x.2 + %z[
void turn(int n, const float *x, const float *z, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i * n + j] = x[j * n + i] + z[i * n + j];
}

// CHECK-LABEL: region "straight"
// CHECK-NOT: transposes
void straight(int n, const float *x, const float *z, float *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[j * n + i] = x[j * n + i] + z[j];
}

// CHECK-LABEL: region "smooth"
// CHECK: %x[i64(%i) - 1][i64(%j)] timing early
// CHECK: %x[i64(%i) + 1][i64(%j)] timing prefetched
// CHECK: %x[i64(%i)][i64(%j)] timing early
void smooth(int n, const float *x, float *y) {
#pragma looplift
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < n; j++) y[i * n + j] = x[(i - 1) * n + j] + x[(i + 1) * n + j] + x[i * n + j];
}

// Doubles keep the memory busy as they are.
// CHECK-LABEL: region "smooth_doubles"
// CHECK-NOT: prefetched
void smooth_doubles(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < n; j++) y[i * n + j] = x[(i - 1) * n + j] + x[(i + 1) * n + j] + x[i * n + j];
}
