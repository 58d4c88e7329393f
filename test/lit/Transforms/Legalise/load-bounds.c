// The launcher reads a size from a fixed element, unless the region writes that array.
// RUN: looplift %s --print-after=load-bounds 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "reads"
// CHECK: bind %size_1 load base %size value 4
// CHECK-NOT: size_2
void reads(const int *size, double *a) {
#pragma looplift
  for (int i = 0; i < size[1]; i++) a[i] = size[2];
}

// CHECK-LABEL: region "writes"
// CHECK-NOT: size_1
void writes(int *size, double *a) {
#pragma looplift
  {
    size[1] = 100;
    for (int i = 0; i < size[1]; i++) a[i] = i;
  }
}
