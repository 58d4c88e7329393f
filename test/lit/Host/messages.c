// A message that arrives after a kernel has read around its buffer reaches the next kernel.
// RUN: %cc %s -o %t.o -I %S/Inputs -c
// RUN: cc %S/Inputs/mpi.c -c -o %t.mpi.o
// RUN: %cc %t.o %t.mpi.o -o %t.exe
// RUN: %offload %t.exe | FileCheck %s
// RUN: FileCheck %s --check-prefix=STATS < %t.json
#include "mpi.h"
#include <stdio.h>

enum { N = 10000 };
static double v[N];

static double total(void) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += v[i];
  return sum;
}

int main(void) {
  MPI_Request request;
  MPI_Irecv(v + 100, 4, MPI_DOUBLE, 0, 0, 0, &request);
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    if (i < 100 || i >= 104) v[i] += 1;
  MPI_Wait(&request, 0);
  // CHECK: 10024 7
  printf("%g %g\n", total(), v[101]);
}
// STATS: "kernels": 2
