// Scalar statements between kernels stay on the device.
// RUN: looplift %s --print-after=place 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "normalises"
// CHECK: map (%i{{[.0-9]*}} in {{.*}}Sum %sum
// CHECK-NOT: serial
// CHECK: map (%i{{[.0-9]*}} in
// CHECK-NEXT: declare %scale = 1.0 / %sum
void normalises(int n, double *a) {
#pragma looplift
  {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    const double scale = 1 / sum;
    for (int i = 0; i < n; i++) a[i] *= scale;
  }
}

// A later kernel needs the scale too, so it is worked out once.
// CHECK-LABEL: region "twice"
// CHECK: serial
// CHECK-NEXT: store %scale = 1.0 / %sum
void twice(int n, double *a, double *b) {
#pragma looplift
  {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    const double scale = 1 / sum;
    for (int i = 0; i < n; i++) a[i] *= scale;
    for (int i = 0; i < n / 2; i++) b[i] *= scale;
  }
}
