// Loops that look sequential: colours, running totals in rows, and sweeps that overlap.
// RUN: looplift %s --print-after=carries 2>/dev/null | FileCheck %s

// CHECK-LABEL: region "red"
// CHECK: map (%i{{[.0-9]*}} in {{.*}}, %j_step{{[.0-9]*}} in
void red(int n, int colour, double *u) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2)
      u[i * n + j] = u[(i - 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
}

// CHECK-LABEL: region "tested"
// CHECK-NOT: for %
// CHECK: map (%i{{[.0-9]*}} in {{.*}}, %j{{[.0-9]*}} in
void tested(int n, int colour, double *u) {
#pragma looplift
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      if ((i + j) % 2 == colour) u[i * n + j] = u[(i - 1) * n + j] + u[i * n + j - 1];
}

// A diagonal neighbour has the same colour.
// CHECK-LABEL: region "diagonal"
// CHECK: for %i{{[.0-9]*}} in
// CHECK: map (%j{{[.0-9]*}} in
void diagonal(int n, int colour, double *u) {
#pragma looplift
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      if ((i + j) % 2 == colour) u[i * n + j] = u[(i - 1) * n + j - 1] + u[(i - 1) * n + j + 1];
}

// CHECK-LABEL: region "along_rows"
// CHECK: teams
// CHECK: team-scan %j{{[.0-9]*}} in {{.*}}Sum %y_last
void along_rows(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) y[i * n + j] = y[i * n + j - 1] + x[i * n + j];
}

// CHECK-LABEL: region "down_columns"
// CHECK-NOT: team-
void down_columns(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) y[j * n + i] = y[(j - 1) * n + i] + x[j * n + i];
}

// CHECK-LABEL: region "decaying"
// CHECK-NOT: team-
void decaying(int n, const double *x, double *y) {
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) y[i * n + j] = y[i * n + j - 1] / 2 + x[i * n + j];
}

// CHECK-LABEL: region "few_sweeps"
// CHECK-NOT: for %sweep
// CHECK: for %wave{{[.0-9]*}} in
void few_sweeps(int n, double *u) {
#pragma looplift
  for (int sweep = 0; sweep < 4; sweep++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i * n + j] = u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
}
