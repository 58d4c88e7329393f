// Unions, bit-fields, goto, arrays of variable length and the C library.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 200 };
struct flags { char before; unsigned low : 3; int middle : 11; unsigned long high : 37; _Bool set : 1; char after; };
union word { unsigned char bytes[8]; double real; long whole; };
struct entry { int key; char name[6]; };
static struct flags flags[N];
static union word words[N];
static unsigned long out[N];

static int search(int i) {
  int tries = 0;
again:
  for (int a = 1; a < 6; a++)
    for (int b = 1; b < 6; b++)
      if (a * b == i % 31) goto found;
  if (++tries < 3) { i += 5; goto again; }
  return -tries;
found:
  switch (i % 31) {
  case 1 ... 9: return tries;
  default: return 10 + tries;
  }
}

static int byKey(const void *a, const void *b) { return ((const struct entry *)a)->key - ((const struct entry *)b)->key; }

static void report(void) {
  unsigned long hash = 0;
  for (int i = 0; i < N; i++) hash = hash * 31 + out[i] + words[i].whole + flags[i].middle + flags[i].high + flags[i].after;
  printf("%lu\n", hash);
}

int main(int argc, char **argv) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    struct flags own = {1, i, -i, 0x1234567fUL * i, i % 3, 2};
    own.middle -= own.low;
    flags[i] = own;
    flags[i].high ^= flags[i].middle;
    union word word = {.real = i / 4.0};
    word.bytes[i % 8] ^= flags[i].set + 4;
    words[i] = word;
    out[i] = search(i) + sizeof(char[i + 1]) + (i % 4 ?: 9);
  }
  report();
  const int width = 6 + argc;
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    struct entry entries[width + i % 9];
    const int count = sizeof entries / sizeof *entries;
    for (int k = 0; k < count; k++) {
      entries[k].key = (k * 5 + i) % 4;
      strcpy(entries[k].name, k % 2 ? "odd" : "even");
      entries[k].name[0] += k;
    }
    qsort(entries, count, sizeof *entries, byKey);
    for (int k = 0; k < count; k++) out[i] = out[i] * 3 + entries[k].name[0] + strlen(entries[k].name);
    out[i] += (strcmp(entries[0].name, "fdd") > 0) + (strchr(entries[1].name, 'd') != NULL);
    long *grown = calloc(2, sizeof *grown);
    grown[1] = i;
    grown = realloc(grown, (3 + i) * sizeof *grown);
    memmove(grown + 1, grown, 2 * sizeof *grown);
    out[i] += grown[1] + grown[2];
    free(grown);
  }
  report();
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    unsigned seed = i;
    unsigned short state[3] = {i, 2, 3};
    int power, turns;
    double whole;
    out[i] = rand_r(&seed) + seed + nrand48(state) + jrand48(state) + (long)(erand48(state) * 1e9);
    out[i] += (long)(64 * (frexp(i / 8.0, &power) + modf(i / 8.0 - 9, &whole) + remquo(i - 90, 4, &turns)));
    out[i] += power + (long)whole + turns % 8 + __builtin_clz(i + 1) + __builtin_ffs(i) + __builtin_bswap32(i) + __builtin_parity(i);
  }
  report();
  (void)argv;
}
