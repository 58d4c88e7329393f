// A daemon closes descriptors by the range, and takes every low number for files of its own.
// expect: device
// skip-verify: on a GPU it warns that the device is given up
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
enum { N = 1 << 16 };
static int values[N];
static void add(int amount) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) values[i] += amount + i % 3;
}
int main(void) {
  add(1);
  closefrom(3);
  add(2);
  printf("%d\n", values[N / 2]);
  close_range(3, ~0U, 0);
  add(3);
  int empty = open("/dev/null", O_RDONLY), taken = 0;
  for (int number = 3; number < 100; number++) taken += dup2(empty, number) == number;
  add(4);
  printf("%d %d\n", taken, values[N - 1]);
}
