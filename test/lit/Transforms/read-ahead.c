// A recurrence reads ahead only in arrays that it leaves alone.
// RUN: looplift %s --print-after=read-ahead 2>/dev/null | FileCheck %s

// CHECK-LABEL: region filters
// CHECK-NOT: y_ahead
// CHECK: double x_ahead[8]
// CHECK-NOT: y_ahead
void filters(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    double state = 0;
    for (int j = 0; j < n; j++) y[j * n + i] = state = state * x[j * n + i] + y[j * n + i];
  }
}
