// RUN: looplift %s -o %t.cu --explain 2>&1 | FileCheck %s --implicit-check-not=copy-in-loop
#include <stdio.h>
#include <string.h>

#define TIMED(statement) do { ticks++; statement } while (0)
int ticks;

void inMacro(double *v, int n) {
  // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} [inside-macro]
  TIMED(_Pragma("omp parallel for") for (int i = 0; i < n; i++) v[i] = 0;);
}

double steps(double *v, double *saved, int n) {
  double probes = 0;
  for (int step = 0; step < 100; step++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) v[i] += 1;
    probes += v[0];
    memcpy(saved, v, n * sizeof *v);
    // CHECK-DAG: remarks.c:[[@LINE+1]]:5: {{.*}} [copy-in-loop]
    for (int i = 0; i < n; i++) printf("%g\n", v[i]);
  }
  for (int i = 0; i < n; i++) printf("%g\n", v[i]);
  return probes;
}
