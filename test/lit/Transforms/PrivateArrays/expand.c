// Private arrays become scratch where that gives threads to the loops over them.
// RUN: looplift %s --explain -- -fopenmp 2>&1 | FileCheck %s

void differences(const int *size, double a[][64][64]) {
#pragma omp parallel for
  // CHECK: expand.c:[[@LINE+1]]:{{.*}} a thread for each 'k', 'j', 'i' [
  for (int k = 0; k < size[2]; k++) {
    double t[64];
    for (int j = 0; j < size[1]; j++) {
      for (int i = 0; i < size[0]; i++) t[i] = a[k][j][i] * a[k][j][i];
      for (int i = 1; i < size[0]; i++) a[k][j][i] = t[i] - t[i - 1];
    }
  }
}

void has_large_array(int n, double a[][200][200]) {
#pragma omp parallel for
  // CHECK: expand.c:[[@LINE+1]]:{{.*}} a thread for each 'k', {{'i', 'j'|'j', 'i'}} [
  for (int k = 0; k < n; k++) {
    double t[200][200];
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++) t[j][i] = a[k][j][i];
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++) a[k][j][i] = t[i][j];
  }
}

void only_recurs(int n, double a[][64]) {
#pragma omp parallel for
  // CHECK: expand.c:[[@LINE+1]]:{{.*}} a thread for each 'k' [
  for (int k = 0; k < n; k++) {
    double t[64];
    t[0] = 1;
    for (int i = 1; i < n; i++) t[i] = t[i - 1] * t[i - 1] + a[k][i];
    a[k][0] = t[n / 2];
  }
}
