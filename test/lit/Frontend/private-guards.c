// Only a read that may find a private variable unset costs a check at run time.
// RUN: looplift %s --explain -- -fopenmp 2>&1 | FileCheck %s --implicit-check-not='reads the private'

void alwaysSet(int n, int m, int mode, const double *a, const int *kind, double *c) {
  double t, best, last, small[3], list[64];
  int nearest, count;
#pragma omp parallel for private(t)
  for (int i = 0; i < n; i++) {
    if (a[i] > 0) t = a[i];
    c[i] = 1;
    if (a[i] <= 0) continue;
    c[i] = t;
  }
#pragma omp parallel for private(t)
  for (int i = 0; i < n; i++) {
    if (mode == 0) t = a[i];
    if (mode == 1) t = -a[i];
    if (kind[i]) c[i] = t;
  }
#pragma omp parallel for schedule(static) private(best, nearest)
  for (int i = 0; i < n; i++) {
    best = 1e300;
    for (int j = 0; j < m; j++)
      if (a[i * m + j] < best) best = a[i * m + j], nearest = j;
    c[i] = nearest;
  }
#pragma omp parallel for schedule(dynamic, 8) private(last)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      if (j > 0) c[i * m + j] = a[i * m + j] - last;
      last = a[i * m + j];
    }
#pragma omp parallel for private(small, list, count)
  for (int i = 0; i < n; i++) {
    small[0] = a[i], small[1] = 2, small[2] = 3;
    count = 0;
    for (int j = 0; j < 64; j++)
      if (a[j] < a[i]) list[count++] = a[j];
    for (int j = 0; j < count; j++) c[i] += list[j] * small[j % 3];
  }
}

void perhapsUnset(int n, int m, const double *a, const int *kind, double *c) {
  double t;
#pragma omp parallel for private(t)
  for (int i = 0; i < n; i++) {
    if (kind[i] == 0) t = a[i];
    if (kind[i] == 1) t = -a[i];
    // CHECK: :[[#@LINE+1]]:{{.*}} reads the private 't' here before it has set it [guard]
    c[i] = t;
  }
#pragma omp parallel for private(t)
  for (int i = 0; i < n; i++) {
    int flag = kind[i];
    if (flag) t = a[i];
    flag = kind[i + 1];
    // CHECK: :[[#@LINE+1]]:{{.*}} reads the private 't'
    if (flag) c[i] = t;
  }
#pragma omp parallel for private(t)
  for (int i = 0; i < n; i++)
    for (int j = kind[i]; j < kind[i + 1]; j++) {
      if (a[j] < 0) t = 0;
      // CHECK: :[[#@LINE+1]]:{{.*}} reads the private 't'
      c[j] = t += a[j];
    }
}
