// The body of both foreign files. OWN gives each its names.
#include <stdlib.h>
#include <unistd.h>

static unsigned pool[1 << 24];
static long used;
static struct {
  unsigned *a;
  long n;
} kept[1024];

// Neighbours share pages.
unsigned *OWN(pool)(long skipped, long n) {
  const long end = __atomic_add_fetch(&used, skipped + n, __ATOMIC_RELAXED);
  if (end > (long)(sizeof pool / sizeof *pool)) abort();
  return pool + end - n;
}

unsigned *OWN(allocate)(long n) { return malloc(n * sizeof(unsigned)); }

void OWN(free)(void *block) { free(block); }

void OWN(keep)(int slot, unsigned *a, long n) { kept[slot].a = a, kept[slot].n = n; }

unsigned OWN(sum)(int slot) {
  unsigned sum = 0;
  for (long i = 0; i < kept[slot].n; i++) sum = sum * 31 + kept[slot].a[i];
  return sum;
}

void OWN(change)(int slot, long stride) {
  for (long i = 0; i < kept[slot].n; i += stride) kept[slot].a[i] += i + 1;
}

long OWN(save)(int slot, int file) {
  return pwrite(file, kept[slot].a, kept[slot].n * sizeof(unsigned), 0);
}

long OWN(load)(int slot, int file) {
  return pread(file, kept[slot].a, kept[slot].n * sizeof(unsigned), 0);
}
