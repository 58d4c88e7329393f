// RUN: cc -O2 -ffp-contract=off %s -o %t.original && %t.original > %t.expected
// RUN: %cc -O2 -ffp-contract=off --looplift-exact-arithmetic %s -o %t 2>&1 | FileCheck %s
// RUN: %offload %t | diff - %t.expected
// RUN: FileCheck %s --check-prefix=RAN < %t.json
// RAN: "kernels": 3, "library_calls": 0

// Without the option the same program rounds otherwise.
// RUN: %cc -O2 -ffp-contract=off %s -o %t.free && %offload %t.free > %t.actual
// RUN: not diff %t.actual %t.expected
#include <stdio.h>

enum { N = 64 };
static float a[N][N], c[N][N], running[N], bins[4];

int main(void) {
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = 1.0f / (i + 3 * j + 1);

#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += a[i][k] * a[k][j];

  float most = 0;
  int large = 0;
#pragma omp parallel for reduction(max : most) reduction(+ : large)
  for (int i = 0; i < N; i++) {
    most = c[i][i] > most ? c[i][i] : most;
    large += c[i][i] > 0.01f;
  }

  float sum = 0;
  // CHECK: exact arithmetic keeps the updates of 'sum' in order
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) sum += c[i][j];

  float total = 0;
#pragma looplift
  for (int i = 0; i < N; i++) running[i] = total += c[i][0];

  // CHECK: exact arithmetic keeps the updates of 'bins' in order
#pragma omp parallel for reduction(+ : bins[ : 4])
  for (int i = 0; i < N; i++) bins[i * i % 4] += c[0][i];

  printf("%a %d %a %a %a\n", most, large, sum, running[N - 1], bins[1]);
  for (int i = 0; i < N; i++) printf("%a\n", c[i][N - 1 - i]);
}
