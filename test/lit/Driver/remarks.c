// RUN: looplift %s 2>&1 | FileCheck %s --check-prefix=HOST --implicit-check-not=remark:
// RUN: looplift %s --explain 2>&1 | FileCheck %s --check-prefixes=NOTE,HOST --strict-whitespace
// RUN: looplift %s --explain=json 2> /dev/null | python3 -m json.tool | FileCheck %s --check-prefix=JSON
// RUN: rm -f %t.*
// RUN: not looplift %s --require-offload -o %t.cu 2>&1 | FileCheck %s --check-prefix=REQUIRED
// RUN: not %cc -c %s --looplift-require-offload -o %t.o 2>&1 | FileCheck %s --check-prefix=REQUIRED
// RUN: not ls %t.*

void lifted(int n, float *a) {
  // NOTE: remarks.c:[[#@LINE+2]]:3: remark: {{.*}} [{{[a-z-]+}}]
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = 1;
}

__attribute__((weak)) float unseen(int);

void kept(int n, float *a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] = unseen(i);
  // HOST: remarks.c:[[#@LINE-2]]:3: remark: {{.*}}unseen{{.*}} [{{[a-z-]+}}]
  // HOST-NEXT: [[#@LINE-3]] |   for (int i = 0; i < n; i++)
  // HOST-NEXT: |   ^
  // HOST-NEXT: remarks.c:[[#@LINE-4]]:12: note: because of this
  // HOST: fix:
  // REQUIRED: remarks.c:[[#@LINE-7]]:3: error: {{.*}}unseen
  // JSON: "kind": "note"
  // JSON: "kind": "host"
  // JSON: "line": [[#@LINE-10]],
  // JSON: "cause"
  // JSON: "line": [[#@LINE-11]],
}
