#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#ifdef LIBRARY
extern atomic_int isConstructing;
extern void *librarysDriver;

__attribute__((constructor)) static void construct(void) {
  isConstructing = 1;
  usleep(200000);
  librarysDriver = dlopen("libcuda.so.1", RTLD_NOW);
}
#else
atomic_int isConstructing;
void *librarysDriver;

static void *load(void *name) { return dlopen(name, RTLD_NOW); }

int main(void) {
  pthread_t loader;
  pthread_create(&loader, NULL, load, "libcublas-mock.so");
  while (!isConstructing) usleep(1000);
  void *driver = load("libcuda.so.1");
  pthread_join(loader, NULL);
  long sum = 0;
#pragma looplift
  for (int i = 0; i < 1000; i++) sum += i;
  printf("one driver: %d, sum: %ld\n", driver && driver == librarysDriver, sum);
}
#endif
