// Only members that touch elements fetch them, and getters leave their hooks to their callers.
// RUN: looplift %s -o %t.cu
// RUN: grep -v '^ *//' %t.host.cpp | FileCheck %s
#include <vector>

// CHECK-LABEL: struct Matrix
// CHECK-NOT: LOOPLIFT
struct Matrix {
  double &operator()(int row, int column) { return cells[row * columns + column]; }
  double &outOfLine(int at);
  std::vector<double> cells;
  int columns;
};

// CHECK-LABEL: void diagonal(
// CHECK-NEXT: looplift_write_all(looplift_peek(LOOPLIFT_ADDRESS(m), 0))); for
void diagonal(Matrix &m, int n) {
  for (int i = 0; i < n; i++) m(i, i) = 1;
}

// CHECK-LABEL: void unseen(
// CHECK-NEXT: LOOPLIFT_WRITING((m.outOfLine(3))) = 1;
void unseen(Matrix &m) {
  m.outOfLine(3) = 1;
}

// CHECK-LABEL: auto shallow(
// CHECK-NOT: _all(
auto shallow(std::vector<double> &a, std::vector<double> &b) {
  a.swap(b);
  return a.data() + b.size();
}

// CHECK-LABEL: auto copy(
// CHECK-NEXT: looplift_read_all(looplift_peek(LOOPLIFT_ADDRESS(a), 0))); return a;
auto copy(const std::vector<double> &a) {
  return a;
}
