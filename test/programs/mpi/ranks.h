// What the cases with several ranks share. Only rank 0 prints, so the order of lines is fixed.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define U MPI_UNSIGNED
enum { MOST_RANKS = 4 };
// Part of a page; a few pages; and enough for one rank to read another's memory directly.
static const int sizes[] = {24, 3000, 270000};
static int rank, ranks, left, right;

static void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
}

static void fill(unsigned *a, long n, unsigned k) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = (unsigned)i * 2654435761u + k;
}

// Leaves the only current values on the device.
static void stir(unsigned *a, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = a[i] * 5 + (unsigned)i;
}

static unsigned *make(long n) {
  static unsigned made;
  unsigned *a = malloc(n * sizeof *a);
  fill(a, n, 1000 * ++made + rank);
  return a;
}

static unsigned total(const unsigned *a, long n) {
  unsigned sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += (a[i] ^ a[i] >> 15) * (unsigned)(2 * i + 1);
  return sum;
}

// Prints what the device of each rank sees, and changes it there.
static void show(const char *what, unsigned *a, long n) {
  unsigned mine = total(a, n), all[MOST_RANKS];
  stir(a, n);
  MPI_Gather(&mine, 1, U, all, 1, U, 0, WORLD);
  if (rank) return;
  printf("%s, %ld:", what, n);
  for (int r = 0; r < ranks; r++) printf(" %x", all[r]);
  printf("\n");
}
