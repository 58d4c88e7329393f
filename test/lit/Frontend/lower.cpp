// Accessors are inlined, and members become inputs.
// RUN: looplift %s --print-after=simplify 2>/dev/null | FileCheck %s

#include <vector>

struct Matrix {
  long columns;
  std::vector<double> values;
  double &operator()(long i, long j) { return values[i * columns + j]; }
};

// CHECK-LABEL: region "scale"
// CHECK: for %i in {{.*}} trusted
// CHECK-NEXT: store %m{{[.0-9]*}}[{{.*}}%m_columns{{.*}} * 2.0
void scale(int n, Matrix &m) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) m(i, 3) *= 2;
}
