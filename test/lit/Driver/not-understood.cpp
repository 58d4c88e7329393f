// A directive or a clause that looplift has not understood keeps its loop on the host, and says so.
// RUN: looplift %s --explain -- -fopenmp -isystem %S/Inputs 2>&1 | FileCheck %s --implicit-check-not=kernel]
// RUN: not looplift %s --require-offload -- -DONLY_HEADER -isystem %S/Inputs
#include <system-loop.h>
// CHECK: system-loop.h:{{.*}} it stands in a system header [system-header]
void header(int *a) { fillInSystemHeader(a, 1000); }

#ifndef ONLY_HEADER
int seed;
#pragma omp threadprivate(seed)
#pragma omp declare reduction(longest : int : omp_out += omp_in)

void loops(int *a, int n, int sum) {
  // CHECK: [[@LINE+2]]:{{.*}} Clang does not accept 'omp parallel for' (use of undeclared identifier 'gone')
#pragma omp parallel for private(gone)
  for (int i = 0; i < n; i++) a[i] = i;
  // CHECK: [[@LINE+2]]:{{.*}} Clang does not accept 'omp parallel for' (extra tokens
#pragma omp parallel for vendor(1)
  for (int i = 0; i < n; i++) a[i] = i;
  // CHECK: [[@LINE+2]]:{{.*}} whose 'copyin' needs a block of its own
#pragma omp parallel for copyin(seed)
  for (int i = 0; i < n; i++) a[i] = i;
  // CHECK: [[@LINE+2]]:{{.*}} under a directive that hides their shares
#pragma omp parallel master taskloop reduction(longest : sum)
  for (int i = 0; i < n; i++) sum += a[i];
  // CHECK: [[@LINE+2]]:{{.*}} 'omp metadirective' is not supported
#pragma omp metadirective default(parallel for)
  for (int i = 0; i < n; i++) a[i] = i;
  // CHECK: [[@LINE+1]]:{{.*}} its directive is written as an attribute
  [[omp::directive(parallel for private(sum))]] for (int i = 0; i < n; i++) sum = a[i] = i;
  // CHECK: [[@LINE+2]]:{{.*}} it holds 'omp task', which only the host can run
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp task
    a[i] = i;
  }
  // Clang has names for these two, but its parser does not survive them.
  // CHECK: [[@LINE+3]]:{{.*}} 'omp taskgraph' is not supported
#pragma omp taskgraph graph_id(1)
#pragma omp taskloop
  for (int i = 0; i < n; i++) a[i] = i;
  // CHECK: [[@LINE+2]]:{{.*}} Clang does not accept 'omp taskloop' here
#pragma omp taskloop replayable(1)
  for (int i = 0; i < n; i++) a[i] = i;
}
#endif
