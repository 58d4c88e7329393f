// An inline function reads results though the linker keeps its copy from an untranslated file.
// expect: device
// untranslatable: aux.cpp
// flags: -O0 -fno-inline
#include "field.h"
#include <cstdio>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
static double a[1000];
int main() {
  fill(a, 1000, 1);
  std::printf("%g\n", Field{a}.last());
}
