// Casts and unsigned wrap-around mean in subscripts, tests and counters what they mean in C.
// expect: device
#include <stddef.h>
#include <stdio.h>
enum { N = 1000 };
static int a[N], b[N];

static void show(const char *what) {
  long sum = 0;
  for (int i = 0; i < N; i++) sum += a[i] * (i % 13 + 1L), a[i] = 0;
  printf("%s: %ld\n", what, sum);
}

int main(int argc, char **argv) {
  const long key = (long)argc << 32;
  const unsigned n = 999 + argc, back = -argc, width = 9 + argc;
  for (int i = 0; i < N; i++) b[i] = i * 7;
#pragma omp parallel for
  for (int i = 0; i < N; i++) a[i] = b[(int)(key + i)] + b[(unsigned char)(i + 200)];
  show("narrowed");
#pragma omp parallel for
  for (long k = key; k < key + N; k++) a[(int)k] = (int)k < 500;
  show("narrowed counter");
#pragma looplift
  for (unsigned i = n - 1; i != (unsigned)-1; i--) a[i] = i;
  show("countdown");
#pragma looplift
  for (size_t i = n - 1; i != (size_t)-1; i--) a[i] = i;
  show("wide countdown");
#pragma looplift
  for (unsigned i = 1; i < n; i++) a[i] = b[i + back] + b[i + (unsigned)-1];
  show("negative offset");
#pragma looplift
  for (int i = 0; i < N; i++)
    if ((unsigned)(i - 3) < width) a[i] = 1;
  show("range test");
#pragma looplift
  for (unsigned y = 0; y < n / width; y++)
    for (unsigned x = 0; x < width; x++) a[y * width + x] = y > 0 ? b[(y - 1) * width + x] : 0;
  show("rows");
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    for (unsigned char c = i; c != (unsigned char)(i + 5); c++) a[i] += c;
    for (unsigned char c = 2 * (i % 4); c < 254; c += 10) a[i] += c;
    for (unsigned k = i; k < n; k += 300) a[i] += b[k];
  }
  show("small counters");
}
