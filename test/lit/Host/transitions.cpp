// Vectors get transitions too, and their fills and copies go to the runtime.
// RUN: looplift %s -o %t.cu
// RUN: grep -v '^ *//' %t.host.cpp | FileCheck %s
// RUN: c++ -c %t.host.cpp -std=c++11 -I %{source}/runtime/include -o %t.o
#include <algorithm>
#include <cmath>
#include <vector>

void launch(std::vector<float> &v) {
#pragma omp parallel for
  for (int i = 0; i < 9; i++) v[i] += 1;
}

// A reference may name any vector.
// CHECK-LABEL: void vectors(
// CHECK: LOOPLIFT_READS(a, 0, a.size()); LOOPLIFT_OVERWRITES(b, 0, a.size()); for
// CHECK-NEXT: LOOPLIFT_READS(other, 0, n); LOOPLIFT_WRITES(b, 0, n); for
// CHECK-NEXT: {{^ *}}for
void vectors(std::vector<float> &other, int n) {
  std::vector<float> a(n), b(n);
#pragma looplift off
  {
    for (std::size_t i = 0; i < a.size(); i++) b[i] = std::sqrt(a[i]);
    for (int i = 0; i < n; i++) b[i] = other[i];
    for (int i = 0; i < n; i++) b.push_back(b[i] + 1);
  }
}

// CHECK-LABEL: void bulk(
// CHECK-NEXT: LOOPLIFT_INSTEAD(looplift_fill, std::fill)(a.begin(),
// CHECK-NEXT: b = LOOPLIFT_COPY_OF(a);
// CHECK-NEXT: LOOPLIFT_ASSIGNED(a) = b;
// CHECK-NOT: LOOPLIFT
void bulk(std::vector<float> &a, std::vector<bool> &bits, std::vector<float *> &pointers) {
  std::fill(a.begin(), a.end(), 0);
  std::vector<float> b = a;
  a = b;
  std::vector<bool> moreBits = bits;
  std::vector<float *> morePointers = pointers;
}

template <class T> void generic(T *v, int n) {
#pragma looplift off
  for (int i = 0; i < n; i++) v[i] = 0;
}
template void generic(float *, int);

constexpr int twice(int x) { return 2 * x; }
void callsAndThrows(float *v, int n) {
#pragma looplift off
  for (int i = 0; i < n; i++) v[i] = i < 9 ? twice(i) : throw i;
}
// CHECK: LOOPLIFT_EPILOGUE
