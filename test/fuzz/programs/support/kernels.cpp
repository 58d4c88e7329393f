#include "support.h"

void fill(u32 *a, long n, u32 k) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = (u32)i * 2654435761u + k;
}

void scale(u32 *a, long n, u32 k) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = a[i] * 5 + k;
}

void set_strided(u32 *a, long count, long stride, u32 k) {
#pragma omp parallel for
  for (long i = 0; i < count; i++) a[i * stride] = (u32)i + k;
}

void set_block(u32 *a, long rows, long columns, long pitch, u32 k) {
#pragma omp parallel for
  for (long i = 0; i < rows; i++)
    for (long j = 0; j < columns; j++) a[i * pitch + j] = (u32)(i * 77 + j) + k;
}

void flip_bytes(unsigned char *bytes, long n, u32 k) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) bytes[i] ^= (unsigned char)(i + k);
}

void spell(char *text, long n, u32 k) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) text[i] = i == n - 1 ? 0 : (char)('a' + (i / 3 + k) % 26);
}

void combine(u32 *a, const u32 *b, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] += b[i] * 3 + 1;
}

void mirror(u32 *a, const u32 *b, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = b[n - 1 - i] + 1;
}

void smooth(u32 *a, const u32 *b, long n) {
#pragma omp parallel for
  for (long i = 1; i < n - 1; i++) a[i] = b[i - 1] + 3 * b[i] + b[i + 1] + 1;
}

void smooth_grid(u32 *a, const u32 *b, long rows, long columns) {
#pragma omp parallel for
  for (long i = 1; i < rows - 1; i++)
    for (long j = 1; j < columns - 1; j++)
      a[i * columns + j] = b[(i - 1) * columns + j] + b[(i + 1) * columns + j] +
                           b[i * columns + j - 1] + 2 * b[i * columns + j + 1] + 1;
}

void set_where(u32 *a, const u32 *b, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    if (b[i] % 3 == 0) a[i] = b[i] + (u32)i;
}

void count_into(u32 *bins, u32 count, const u32 *b, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
#pragma omp atomic
    bins[b[i] % count] += 1;
  }
}

void permute(u32 *index, long n, long step, long range) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) index[i] = (u32)(i * step % range);
}

void gather(u32 *a, const u32 *b, const u32 *index, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = b[index[i]] + 1;
}

void scatter(u32 *a, const u32 *b, const u32 *index, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[index[i]] = b[i] + 1;
}

u32 total(const u32 *a, long n) {
  u32 sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += a[i] * (u32)(2 * i + 1);
  return sum;
}

u32 largest(const u32 *a, long n) {
  u32 most = 0;
#pragma omp parallel for reduction(max : most)
  for (long i = 0; i < n; i++) most = a[i] > most ? a[i] : most;
  return most;
}
