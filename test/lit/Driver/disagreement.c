// The host's compiler confirms each layout and constant, so a kernel never has other ones.
// RUN: %cc -fpack-struct %s -o %t 2>&1 | FileCheck %s
// RUN: %offload %t | FileCheck %s --check-prefix=RESULT
// RUN: not %cc -fpack-struct --looplift-require-offload -c %s -o %t.o
// RUN: %cc -fpack-struct -DLOCAL -c %s -o %t.o 2>&1 | FileCheck %s

// A host file that is compiled with other flags than it was translated with does not build.
// RUN: looplift %s -o %t.cu
// RUN: cc -fsyntax-only -I%{build}/include %t.host.c -Wall -Wextra -Wno-unknown-pragmas -Werror
// RUN: not cc -fsyntax-only -I%{build}/include %t.host.c -DREAL=float 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: not cc -fsyntax-only -I%{build}/include %t.host.c -DBIAS=2 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: not cc -fsyntax-only -I%{build}/include %t.host.c -funsigned-char 2>&1 | FileCheck %s --check-prefix=HOST

// RUN: looplift %s -- -ftrapv 2>&1 | FileCheck %s --check-prefix=FLAG

// CHECK: the host compiler and Clang differ on a type or a constant [untranslated-file]
// RESULT: 6 1000
// HOST: this compiler and looplift disagree on a type or a constant
// FLAG: kernels cannot follow -ftrapv [unsupported-flag]
#include <stdio.h>
#ifndef REAL
#define REAL double
#endif
#ifndef BIAS
#define BIAS 1
#endif
typedef REAL real;
enum { Bias = BIAS };
#define CELL struct cell { int id; _Alignas(16) int mass; int spare; }
#ifndef LOCAL
CELL;
#endif

int main(void) {
#ifdef LOCAL
  CELL;
#endif
  static struct cell c[1000];
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) c[i].mass = (real)i + Bias;
  printf("%d %d\n", c[5].mass, c[999].mass);
}
