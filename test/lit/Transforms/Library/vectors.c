// RUN: looplift %s -o %t.cu --explain 2>&1 | FileCheck %s --implicit-check-not=library-call]
// Forms that are bound by memory run as kernels, and their look-alikes keep their order.

void ger(int n, double *a, const double *x, const double *y) {
#pragma looplift
  // CHECK-DAG: vectors.c:[[@LINE+1]]:{{.*}} a thread for each 'i', 'j' [kernel]
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i * n + j] += x[i] * y[j];
}

double dotAndAxpy(int n, double alpha, const double *x, double *y) {
  double sum = 0;
#pragma looplift
  // CHECK-DAG: vectors.c:[[@LINE+1]]:{{.*}} it reduces into 'sum' [kernel]
  for (int i = 0; i < n; i++) sum += x[i] * y[i], y[i] += alpha * x[i];
  return sum;
}

double horner(int n, const double *x, const double *y) {
  double sum = 0;
#pragma looplift
  // CHECK-DAG: vectors.c:[[@LINE+1]]:{{.*}} stays on the host {{.*}} [dependence]
  for (int i = 0; i < n; i++) sum = sum * x[i] + y[i];
  return sum;
}

void coo(int count, const int *row, const int *column, const double *a, const double *x, double *y) {
#pragma looplift
  // CHECK-DAG: vectors.c:[[@LINE+1]]:{{.*}} it updates atomically [kernel]
  for (int k = 0; k < count; k++) y[row[k]] += a[k] * x[column[k]];
}

void cooInPlace(int count, const int *row, const int *column, const double *a, double *y) {
#pragma looplift
  // CHECK-DAG: vectors.c:[[@LINE+1]]:{{.*}} stays on the host {{.*}} [dependence]
  for (int k = 0; k < count; k++) y[row[k]] += a[k] * y[column[k]];
}
