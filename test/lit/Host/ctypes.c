// Python sees a translated library's results, and the library sees what Python wrote since.
// RUN: %cc -shared -fPIC %s -o %t.so
// RUN: %offload python3 -c "import ctypes, sys; library = ctypes.CDLL(sys.argv[1]); \
// RUN:   values = (ctypes.c_int * 1000)(); library.bump(1000, values); print(values[999]); \
// RUN:   values[999] = 5; library.bump(1000, values); print(values[999])" %t.so | FileCheck %s
// RUN: grep '"kernels": 2,' %t.json
// CHECK: 999
// CHECK-NEXT: 1004
void bump(int n, int *values) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) values[i] += i;
}
