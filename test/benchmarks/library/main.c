// Times each product with its data on the device, and prints samples of what it computed.
#include "products.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 5, SAMPLES = 24, N = 4096, WIDE = 8192 };
enum Type { DOUBLE, FLOAT, HALF, INT };
static const long bytesOf[] = {8, 4, 2, 4};

// Follows the name of each product.
static const char *variant = "";

static double milliseconds(void) {
  struct timespec now;
  finish();
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static unsigned hash(long index) {
  const unsigned long mixed = (unsigned long)(index + 1) * 0x9e3779b97f4a7c15UL;
  return (unsigned)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9UL >> 32);
}

// Values below one in size, or whole numbers below 8.
static void *randomArray(enum Type type, long count, long seed) {
  void *array = malloc(count * bytesOf[type]);
  for (long i = 0; i < count; i++) {
    const unsigned bits = hash(i + (seed << 32));
    if (type == DOUBLE) ((double *)array)[i] = (int)bits * 0x1p-31;
    if (type == FLOAT) ((float *)array)[i] = (float)(int)bits * 0x1p-31F;
    if (type == HALF) ((unsigned short *)array)[i] = 0x3800 | (bits & 0x83ff);
    if (type == INT) ((int *)array)[i] = (int)(bits % 15) - 7;
  }
  return array;
}

static void *operand(enum Type type, long count) {
  static long seed;
  return adopt(randomArray(type, count, ++seed), count * bytesOf[type]);
}

static double *wellConditioned(long n) {
  double *matrix = randomArray(DOUBLE, n * n, 0);
  for (long i = 0; i < n; i++) matrix[i * n + i] = (double)n / 16;
  return adopt(matrix, n * n * 8);
}

// Prints the median of all runs but the first, which warms up.
static void report(const char *name, const double *times, enum Type type, const void *output,
                   long count) {
  double sorted[RUNS];
  for (int run = 0; run < RUNS; run++) {
    int at = run;
    for (; at > 0 && sorted[at - 1] > times[run + 1]; at--) sorted[at] = sorted[at - 1];
    sorted[at] = times[run + 1];
  }
  printf("%s%s|%.4f|%s|", name, variant, sorted[RUNS / 2], type == FLOAT ? "1e-3" : "1e-9");
  for (int sample = 0; sample < SAMPLES; sample++) {
    union {
      double wide;
      float narrow;
      int whole;
    } value;
    const long index = sample == 0 ? count - 1 : hash(sample) % count;
    fetch(&value, output, index * bytesOf[type], bytesOf[type]);
    printf(" %.17g", type == DOUBLE ? value.wide : type == FLOAT ? value.narrow : value.whole);
  }
  printf("\n");
}

#define TIME(name, calls, call, type, output, count)                                               \
  do {                                                                                             \
    double times[RUNS + 1];                                                                        \
    for (int run = 0; run <= RUNS; run++) {                                                        \
      const double start = milliseconds();                                                         \
      for (int done = 0; done < (calls); done++) call;                                             \
      times[run] = (milliseconds() - start) / (calls);                                             \
    }                                                                                              \
    report(name, times, type, output, count);                                                      \
  } while (0)

static void timeBlocks(double *c, const double *a, const double *b) {
  enum { BATCH = 1024, BLOCKS = 2000 };
  int *pick = malloc(BATCH * sizeof *pick);
  for (int p = 0; p < BATCH; p++) pick[p] = (int)(hash(p) % BATCH);
  TIME("1,024 gemms of 128", 8, batched(BATCH, 128, c, a, b), DOUBLE, c, N * N);
  TIME("the same, one operand picked by index", 8, picked(BATCH, 128, c, a, b, pick), DOUBLE, c,
       N * N);
  struct Block *blocks = malloc(BLOCKS * sizeof *blocks), next = {0};
  for (int p = 0; p < BLOCKS; p++) {
    next.m = 48 + 24 * (int)(hash(3 * p) % 4);
    next.n = 48 + 24 * (int)(hash(3 * p + 1) % 4);
    next.k = 48 + 24 * (int)(hash(3 * p + 2) % 4);
    blocks[p] = next;
    next.a += next.m * next.k;
    next.b += next.k * next.n;
    next.c += next.m * next.n;
  }
  TIME("2,000 blocks of 48 to 120", 8, blockList(BLOCKS, blocks, c, a, b), DOUBLE, c, next.c);
  free(pick);
  free(blocks);
}

static void timeMatrices(void) {
  double *a = operand(DOUBLE, N * N), *b = operand(DOUBLE, N * N), *c = operand(DOUBLE, N * N);
  double *lower = wellConditioned(N);
  TIME("gemm 4096", 2, gemm(N, c, a, b, 1.5, 0.5), DOUBLE, c, N * N);
  TIME("tensor contraction 64^6", 2, tensor(64, c, a, b), DOUBLE, c, N * N);
  TIME("syrk 4096", 2, syrk(N, c, a, 1.5, 0.5), DOUBLE, c, N * N);
  TIME("syr2k 4096", 2, syr2k(N, c, a, b, 1.5, 0.5), DOUBLE, c, N * N);
  TIME("symm 4096", 2, symm(N, c, a, b, 1.5, 0.5), DOUBLE, c, N * N);
  TIME("trmm 4096", 2, trmm(N, c, a, b), DOUBLE, c, N * N);
  TIME("trmm 4096, in place", 2, trmmInPlace(N, c, a, 0.03), DOUBLE, c, N * N);
  TIME("trsm 4096", 2, trsm(N, c, lower, b), DOUBLE, c, N * N);
  TIME("trsv 4096", 4, trsv(N, c, lower, b), DOUBLE, c, N);
  TIME("complex gemm 2048", 2, complexGemm(N / 2, c, a, b), DOUBLE, c, N * N / 2);
  TIME("the same with a complex alpha", 2, complexScaled(N / 2, c, a, b, 1.5, -0.5), DOUBLE, c,
       N * N / 2);
  timeBlocks(c, a, b);
  release(a), release(b), release(c), release(lower);
}

static void timeOtherTypes(void) {
  float *a = operand(FLOAT, N * N), *b = operand(FLOAT, N * N), *bias = operand(FLOAT, N);
  float *c = operand(FLOAT, WIDE * WIDE);
  void *left = operand(HALF, WIDE * WIDE), *right = operand(HALF, WIDE * WIDE);
  int *p = operand(INT, N * N), *q = operand(INT, N * N), *r = operand(INT, N * N);
  TIME("float gemm 4096 with a bias", 2, linearLayer(N, c, a, b, bias), FLOAT, c, N * N);
  TIME("half gemm 8192", 2, halfGemm(WIDE, c, left, right), FLOAT, c, WIDE * WIDE);
#ifdef WITH_BFLOAT16
  TIME("bfloat16 gemm 8192", 2, bfloatGemm(WIDE, c, left, right), FLOAT, c, WIDE * WIDE);
#endif
  TIME("int32 gemm 4096", 1, integerGemm(N, r, p, q), INT, r, N * N);
  TIME("float min-plus 4096", 1, minPlus(N, a, b, b), FLOAT, a, N * N);
  release(a), release(b), release(c), release(bias), release(left), release(right);
  release(p), release(q), release(r);
}

static void timeVectors(void) {
  enum { ALL = WIDE * WIDE, LONG = ALL / 64 };
  double *a = operand(DOUBLE, ALL), *b = operand(DOUBLE, ALL);
  double *x = operand(DOUBLE, LONG), *y = operand(DOUBLE, LONG), *z = operand(DOUBLE, LONG);
  TIME("gemv 8192", 8, gemv(WIDE, WIDE, y, a, x), DOUBLE, y, WIDE);
  TIME("gemv 8192, transposed", 8, gemvTransposed(WIDE, WIDE, y, a, x), DOUBLE, y, WIDE);
  TIME("gemv 4000", 20, gemv(4000, 4000, y, a, x), DOUBLE, y, 4000);
  TIME("gemv 4000, transposed", 20, gemvTransposed(4000, 4000, y, a, x), DOUBLE, y, 4000);
  TIME("gemv 2^20 x 64", 8, gemv(LONG, 64, y, a, x), DOUBLE, y, LONG);
  TIME("gemv 2^20 x 64, transposed", 8, gemvTransposed(LONG, 64, y, a, x), DOUBLE, y, 64);
  TIME("gemv 64 x 2^20", 8, gemv(64, LONG, y, a, x), DOUBLE, y, 64);
  TIME("gemv 64 x 2^20, transposed", 8, gemvTransposed(64, LONG, y, a, x), DOUBLE, y, LONG);
  TIME("A'(Ax) 1800 x 2200", 20, normalProduct(1800, 2200, y, z, a, x), DOUBLE, y, 2200);
  TIME("Ax and A'w 2200 x 1800", 20, bothWays(2200, 1800, y, z, a, x, b), DOUBLE, z, 1800);
  TIME("Ax + Bx 2800", 20, twoMatrices(2800, y, a, b, x, 1.5, 0.5), DOUBLE, y, 2800);
  TIME("ger 8192", 8, ger(WIDE, a, x, z), DOUBLE, a, ALL);
  TIME("dot 2^26", 8, dot(ALL, y, a, b), DOUBLE, y, 1);
  TIME("axpy 2^26", 8, axpy(ALL, b, a, 0.5), DOUBLE, b, ALL);
  release(a), release(b), release(x), release(y), release(z);
}

enum Pattern { STENCIL, SCATTERED, SKEWED };

static int rowLength(enum Pattern pattern, int row) {
  if (pattern == STENCIL) return 27;
  // Lengths that fall off as in a social graph, from 65,540 down to 5.
  return pattern == SKEWED ? 4 + 65536 / (1 + (int)(hash(row) % 65536)) : 1 + (int)(hash(row) % 63);
}

static struct Sparse sparse(enum Pattern pattern, int rows) {
  struct Sparse a = {rows, 0, malloc((rows + 1) * 4L), 0, 0, malloc((rows + 1) * 8L), 0, 0};
  for (int i = 0; i <= rows; i++) {
    a.wideStart[i] = a.start[i] = a.entries;
    if (i < rows) a.entries += rowLength(pattern, i);
  }
  a.row = malloc(a.entries * 4L), a.column = malloc(a.entries * 4L);
  a.wideColumn = malloc(a.entries * 8L);
  for (int i = 0; i < rows; i++)
    for (int e = a.start[i], gap = rows / rowLength(pattern, i); e < a.start[i + 1]; e++) {
      const int k = e - a.start[i];
      a.row[e] = i;
      a.wideColumn[e] = a.column[e] = pattern == STENCIL
                                          ? (i + k % 3 + k / 3 % 3 * 100 + k / 9 * 10000) % rows
                                          : k * gap + (int)(hash(e) % gap);
    }
  a.start = adopt(a.start, (rows + 1) * 4L), a.wideStart = adopt(a.wideStart, (rows + 1) * 8L);
  a.row = adopt(a.row, a.entries * 4L), a.column = adopt(a.column, a.entries * 4L);
  a.wideColumn = adopt(a.wideColumn, a.entries * 8L), a.value = operand(DOUBLE, a.entries);
  return a;
}

static void timeSparse(enum Pattern pattern, const char *kind) {
  enum { ROWS = 1 << 20, WIDTH = 32, DENSE = ROWS * WIDTH };
  const struct Sparse a = sparse(pattern, ROWS);
  double *x = operand(DOUBLE, DENSE), *y = operand(DOUBLE, DENSE);
  double *out = operand(DOUBLE, a.entries);
  variant = kind;
  TIME("CSR SpMV", 8, csrVector(&a, y, x), DOUBLE, y, ROWS);
  TIME("CSR SpMV, 64-bit", 8, wideCsrVector(&a, y, x), DOUBLE, y, ROWS);
  TIME("COO SpMV", 8, cooVector(&a, y, x), DOUBLE, y, ROWS);
  TIME("CSR SpMM", 2, csrMatrix(&a, WIDTH, y, x), DOUBLE, y, DENSE);
  TIME("COO SpMM", 2, cooMatrix(&a, WIDTH, y, x), DOUBLE, y, DENSE);
  TIME("SDDMM", 2, sampled(&a, WIDTH, out, x, y), DOUBLE, out, a.entries);
  release(a.start), release(a.row), release(a.column), release(a.wideStart);
  release(a.wideColumn), release(a.value), release(x), release(y), release(out);
}

int main(void) {
  timeMatrices();
  timeOtherTypes();
  timeVectors();
  timeSparse(STENCIL, ", stencil");
  timeSparse(SCATTERED, ", scattered");
  timeSparse(SKEWED, ", skewed");
  return EXIT_SUCCESS;
}
