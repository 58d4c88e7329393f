// An array that is pinned, wholly or in part, is copied like any other: the host may change it as
// soon as the loop has ended.
// expect: device
// cuda: yes
// mirrors: eager
// output: 0 0 0 0
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static int wrong_in(int *from, int *to, int n) {
  int wrong = 0;
  for (int round = 1; round <= 10; round++) {
    for (int i = 0; i < n; i++) from[i] = round;
#pragma omp parallel for
    for (int i = 0; i < n; i++) to[i] = from[i] + 1;
    for (int i = n - 1; i >= 0; i--) from[i] = -1;
    for (int i = 0; i < n; i++) wrong += to[i] != round + 1;
  }
  return wrong;
}

static int *pinned(int n, int wholly) {
  void *array = wholly ? NULL : aligned_alloc(4096, n * sizeof(int));
  if (wholly ? cudaMallocHost(&array, n * sizeof(int)) : cudaHostRegister(array, 8192, 0)) exit(2);
  return array;
}

int main(void) {
  // Below and above the size from which copies are staged.
  const int sizes[] = {1 << 16, 1 << 20};
  for (int at = 0; at < 4; at++) {
    const int n = sizes[at / 2];
    printf("%d%c", wrong_in(pinned(n, at % 2), pinned(n, at % 2), n), at < 3 ? ' ' : '\n');
  }
}
