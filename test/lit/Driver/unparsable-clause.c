// Clang's parser never gets past this clause. The build ends all the same, on the host.
// RUN: env LOOPLIFT_STRICT=0 %cc -fopenmp -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: all of this file stays on the host{{.*}} [untranslated-file]
#define CLAUSE graph_id(1)
void fill(int *a, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = i;
#pragma omp unroll CLAUSE
  for (int i = 0; i < n; i++) a[i] += i;
}
