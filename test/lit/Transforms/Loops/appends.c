// A loop that appends through a running count is a scan, unless two iterations may write one element.
// RUN: looplift %s --print-after=kernels -- -fopenmp 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "keeps"
// CHECK: scan (
int keeps(int n, const double *x, int *from, double *pairs) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0) from[count] = i, pairs[2 * count] = x[i], pairs[2 * count + 1] = 1, count++;
  return count;
}

// CHECK-LABEL: region "reachesAhead"
// CHECK-NOT: scan (
// CHECK: serial (
int reachesAhead(int n, const double *x, double *pairs) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0) pairs[2 * count] = x[i], pairs[2 * count + 2] = 1, count++;
  return count;
}

// CHECK-LABEL: region "mayNotPass"
// CHECK-NOT: scan (
// CHECK: serial (
int mayNotPass(int n, const double *x, int *from) {
  int count = 0;
  for (int i = 0; i < n; i++) {
    from[count] = i;
    if (x[i] > 0) count++;
  }
  return count;
}
