// Accessors are inlined, and members become inputs.
// RUN: looplift %s --print-after=simplify 2>/dev/null | FileCheck %s

#include <vector>

struct Matrix {
  long columns;
  std::vector<double> values;
  double &operator()(long i, long j) { return values[i * columns + j]; }
};

// CHECK-LABEL: region scale
// CHECK-NEXT: trusted for i in 0 .. n
// CHECK-NEXT: m[i * m_columns + 3] *= 2.0
void scale(int n, Matrix &m) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) m(i, 3) *= 2;
}
