// Conditions under which a loop ends the program are tested first.
// RUN: looplift %s --print-after=guards 2>/dev/null | FileCheck %s

#include <stdlib.h>

// CHECK-LABEL: region "checksInput"
// CHECK: for %i{{[.0-9]*}} in
// CHECK-NEXT: if %a[{{.*}}] < 0
// CHECK-NEXT: store %needs_host = true
// CHECK: if %needs_host
// CHECK-NEXT: bailout
// CHECK: for %i{{[.0-9]*}} in
// CHECK: store %b[{{.*}} = %a[
void checksInput(int n, const int *a, int *b) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) abort();
    b[i] = a[i];
  }
}

// CHECK-NOT: region "checksResult"
void checksResult(int n, int *a) {
#pragma looplift
  for (int i = 0; i < n; i++)
    if (--a[i] < 0) abort();
}
