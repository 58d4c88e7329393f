// Scalar statements between kernels stay on the device.
// RUN: looplift %s --print-after=place 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "normalises"
// CHECK: map (%i{{[.0-9]*}} in {{.*}}Sum %sum
// CHECK: serial
// CHECK-NEXT: store %scale = 1.0 / %sum
// CHECK: map (%i{{[.0-9]*}} in
void normalises(int n, double *a) {
#pragma looplift
  {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    const double scale = 1 / sum;
    for (int i = 0; i < n; i++) a[i] *= scale;
  }
}
