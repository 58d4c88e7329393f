// A scalar result is assigned, so its address does not escape. In a template, the same text must
// compile for types that cannot be assigned.
// RUN: looplift %s -o %t.cu --require-offload -- -fopenmp
// RUN: grep -v '^ *//' %t.host.cpp | FileCheck %s
// RUN: c++ -fopenmp -c %t.host.cpp -I %{source}/runtime/include -o %t.o

// CHECK: LOOPLIFT_RESULT(plain, 0);
double total(const double *a, int n) {
  double plain = 0;
#pragma omp parallel for reduction(+ : plain)
  for (int i = 0; i < n; i++) plain += a[i];
  return plain;
}

// CHECK: LOOPLIFT_RESULT_BYTES(generic, 0);
template <class T> T totalOf(const T *a, int n) {
  T generic = 0;
#pragma omp parallel for reduction(+ : generic)
  for (int i = 0; i < n; i++) generic += a[i];
  return generic;
}
template float totalOf(const float *, int);
template long totalOf(const long *, int);
