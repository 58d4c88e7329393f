// Each access gets the narrowest hook that is safe, outside the loops that cannot launch.
// RUN: looplift %s -o %t.cu
// RUN: grep -v '^ *//' %t.host.c | FileCheck %s
#include <string.h>
#include <time.h>

struct Field {
  int n;
  double *values;
};
void elsewhere(void);

// CHECK-LABEL: double element(
// CHECK-NEXT: LOOPLIFT_HOST(LOOPLIFT_READ(at[k]), LOOPLIFT_READ(f->values[at[k]])); return
double element(struct Field *f, const int *at, int k) {
  return f->values[at[k]];
}

// CHECK-LABEL: int guarded(
// CHECK-NEXT: {{^}}  return f && (LOOPLIFT_HOST(LOOPLIFT_READ(f->n)), f->n > 0);
int guarded(struct Field *f) {
  return f && f->n > 0;
}

// CHECK-LABEL: void range(
// CHECK-NEXT: looplift_write_range(LOOPLIFT_POINTER(v), 8, (long)(1) + (long)(k), (long)(n) + (long)(k))); for
// CHECK-NEXT: {{^}}    v[i + k] = 0;
void range(double *v, int n, int k) {
  for (int i = 1; i < n; i++)
    v[i + k] = 0;
}

// CHECK-LABEL: void strided(
// CHECK-NEXT: looplift_write_all(looplift_peek(LOOPLIFT_POINTER(f), 8))); for
// CHECK-NEXT: {{^}}    f->values[i * 2] = 0;
void strided(struct Field *f) {
  for (int i = 0; i < f->n; i++)
    f->values[i * 2] = 0;
}

// CHECK-LABEL: void rows(
// CHECK-NEXT: {{^}}  for (int r
// CHECK-NEXT: looplift_write_range(looplift_peek(LOOPLIFT_POINTER(m), 0 + (long)(r) * 8), 8, {{.*}}; for (int c
void rows(double **m, int n) {
  for (int r = 0; r < n; r++)
    for (int c = 0; c < n; c++) m[r][c] = 0;
}

// CHECK-LABEL: void mayLaunch(
// CHECK-SAME: LOOPLIFT_FRAME;
// CHECK-NEXT: {{^}}  for
// CHECK-NEXT: LOOPLIFT_EXTERNAL(elsewhere)); elsewhere();
// CHECK-NEXT: LOOPLIFT_HOST(LOOPLIFT_WRITE(v[i])); v[i] = 0;
void mayLaunch(double *v, int n) {
  for (int i = 0; i < n; i++) {
    elsewhere();
    v[i] = 0;
  }
}

// CHECK-LABEL: long libraries(
// CHECK-NEXT: LOOPLIFT_INSTEAD(looplift_memset, memset)(v, 0, n);
// CHECK-NEXT: looplift_write((looplift_address)(v + 2), (long)(16))); memset
// CHECK-NEXT: LOOPLIFT_HOST(looplift_wait()); return
long libraries(double *v, int n) {
  memset(v, 0, n);
  memset(v + 2, 0, 16);
  return clock();
}

// CHECK-LABEL: double *needsNone(
// CHECK-NOT: LOOPLIFT_HOST
double *needsNone(struct Field *f, int k) {
  int small[4] = {0};
  return f->values + small[k];
}
// CHECK: LOOPLIFT_DEFINE(element)
