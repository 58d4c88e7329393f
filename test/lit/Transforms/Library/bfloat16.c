// GCC 12 has no __bf16, so Clang is the host compiler.
// REQUIRES: clang
// RUN: looplift %s --print-after=prepare | FileCheck %s
// RUN: clang %s -O1 --rtlib=compiler-rt -o %t.plain && %t.plain > %t.expected
// RUN: %cc --looplift-host-compiler=clang %s -O1 --rtlib=compiler-rt -o %t
// RUN: %offload %t | diff %t.expected -
// RUN: FileCheck %s --check-prefix=STATS < %t.json
// RUN: %offload LOOPLIFT_VERIFY=1 %t 2>&1 | diff %t.expected -
// STATS-DAG: "library_calls": 1
// STATS-DAG: "host_fallbacks": 0
#include <stdio.h>
enum { N = 40 };
static __bf16 a[N][N], b[N][N], narrow[N][N];
static _Float16 other[N][N];
static float c[N][N];

// CHECK-LABEL: region "fill"
// CHECK: bf16(
static void fill(__bf16 step) {
#pragma looplift
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = i * 37 - j * 11;
      b[i][j] = (i + 2 * j) % 5 * step;
      other[i][j] = (_Float16)(float)(__bf16)(1 + (i * N + j) / 1024.0);
    }
}

// CHECK-LABEL: region "floatSums"
// CHECK: contraction (%i
static void floatSums(void) {
#pragma looplift
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += (float)a[i][k] * (float)b[k][j];
}

// CHECK-LABEL: region "narrowSums"
// CHECK-NOT: contraction
static void narrowSums(void) {
#pragma looplift
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) narrow[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: region "twoFormats"
// CHECK-NOT: contraction
static void twoFormats(void) {
#pragma looplift
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += (float)other[i][k] * (float)b[k][j];
}

int main(void) {
  fill(0.5F);
  floatSums();
  narrowSums();
  twoFormats();
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) printf("%a %a\n", c[i][j], (float)narrow[i][j]);
}
