// A block may have a copy of an array only if the kernel does nothing but add to it.
// RUN: looplift %s --print-after=bins 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "count"
// CHECK: map (%i{{[.0-9]*}} in {{.*}} histograms (%
void count(int n, const int *key, int *counts) {
#pragma looplift
  for (int i = 0; i < n; i++) counts[key[i]]++;
}

// CHECK-LABEL: region "number"
// CHECK-NOT: histograms
void number(int n, const int *key, int *counts, int *place) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic capture
    place[i] = counts[key[i]]++;
  }
}

// CHECK-LABEL: region "mark"
// CHECK-NOT: histograms
void mark(int n, const int *key, int *flags) {
#pragma looplift
  for (int i = 0; i < n; i++) flags[key[i]] |= i;
}
