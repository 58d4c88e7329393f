// A jump to the end of a scope becomes a branch; one out of a loop stays.
// RUN: looplift %s --print-after=structure 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "skips"
// CHECK-NOT: break
// CHECK: if !(%a[{{.*}}] < 0:i32)
void skips(int n, int *a) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) continue;
    a[i]++;
  }
}

// CHECK-LABEL: region "stops"
// CHECK: break %done
void stops(int n, int *a) {
#pragma looplift
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) break;
    a[i]++;
  }
}
