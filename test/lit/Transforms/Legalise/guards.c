// Conditions under which a loop ends the program are tested first.
// RUN: looplift %s --print-after=guards 2>/dev/null | FileCheck %s

#include <stdlib.h>

// CHECK-LABEL: region checksInput
// CHECK-NEXT: for i in 0 .. n
// CHECK-NEXT: if a[i] < 0
// CHECK-NEXT: needs_host = true
// CHECK-NEXT: if needs_host
// CHECK-NEXT: leave abandoned
// CHECK-NEXT: for i in 0 .. n
// CHECK: b[i] = a[i]
void checksInput(int n, const int *a, int *b) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) abort();
    b[i] = a[i];
  }
}

// CHECK-NOT: region checksResult
void checksResult(int n, int *a) {
#pragma looplift
  for (int i = 0; i < n; i++)
    if (--a[i] < 0) abort();
}
