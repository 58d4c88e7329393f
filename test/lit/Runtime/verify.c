// RUN: %cc %s -o %t
// RUN: env LOOPLIFT_VERIFY=1 LOOPLIFT_STATS=%t.json %t 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: FileCheck %s --check-prefix=RAN < %t.json
// RAN: "kernels": 7,
#include <stdio.h>

enum { N = 1000 };
static double level[N], noise[N];
static int parent[N], depth[N];

int main(void) {
  for (int i = 0; i < N; i++) parent[i] = i < 10 ? i : i - 1;

  // Rounding alone is no difference.
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += noise[i] = 1.0 / (i + 3);

  // One report, however often the loop runs.
  for (int repeat = 0; repeat < 3; repeat++) {
#pragma omp parallel for
    // CHECK: verify.c:[[@LINE+1]]: warning: level[{{[0-9]+}}] is {{[0-9.]+}} on the device, but {{[0-9.]+}} on the host
    for (int i = 0; i < N; i++) level[i] = level[parent[i]] + 0.5;
  }

#pragma omp parallel for
  // CHECK: verify.c:[[@LINE+1]]: warning: depth[11] is -1 on the device, but -2 on the host
  for (int i = 10; i < 12; i++) depth[i] = depth[parent[i]] - 1;

  // The array ends up the same in any order, but the scalar does not.
  int seen = 0;
#pragma omp parallel for reduction(+ : seen)
  // CHECK: verify.c:[[@LINE+1]]: warning: seen is 0 on the device, but 5 on the host
  for (int i = 20; i < 22; i++) {
    seen += depth[parent[i]];
    depth[i] = 5;
  }

#pragma omp parallel for
  for (int i = 0; i < N; i++) noise[i] = level[i];

  // The program goes on with the host's results.
  // CHECK: 496.5 5 5.99
  printf("%g %d %.2f\n", noise[N - 1], seen, sum);
}
