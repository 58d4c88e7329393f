// Each thread keeps the card that it chose, before the first loop or after, and loops stay on theirs.
// Only a machine with several cards tests all of that.
// expect: device
// max-host-fallbacks: 0
// cuda: yes
// output: 4 0
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
enum { N = 1 << 20 };
static int a[N], cards, strays;

static void add_on(int card) {
  int after = -1;
  void *own = NULL;
  struct cudaPointerAttributes found;
  strays += cudaSetDevice(card) != cudaSuccess;
#pragma omp parallel for
  for (int i = 0; i < N; i++) a[i] += 1;
  strays += a[0] != a[N - 1];
  strays += cudaGetDevice(&after) != cudaSuccess || after != card;
  strays += cudaMalloc(&own, 1) || cudaPointerGetAttributes(&found, own) || found.device != card;
}

static void *work(void *unused) {
  add_on(0);
  add_on(cards - 1);
  return unused;
}

int main(void) {
  pthread_t thread;
  if (cudaGetDeviceCount(&cards)) return 2;
  add_on(cards - 1);
  if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL)) return 3;
  add_on(0);
  printf("%d %d\n", a[N / 2], strays);
}
