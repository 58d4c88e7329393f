// A recurrence reads ahead only what it has not written by then.
// RUN: looplift %s --print-after=read-ahead 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "filters"
// CHECK-DAG: shape %x_ahead count 16
// CHECK-DAG: shape %y_ahead count 16
void filters(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    double state = 0;
    for (int j = 0; j < n; j++) y[j * n + i] = state = state * x[j * n + i] + y[j * n + i];
  }
}

// CHECK-LABEL: region "echoes"
// CHECK-NOT: y_ahead
// CHECK: shape %x_ahead count 16
// CHECK-NOT: y_ahead
void echoes(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    double state = 0;
    for (int j = 3; j < n; j++) y[j * n + i] = state = state * x[j * n + i] + y[(j - 3) * n + i];
  }
}
