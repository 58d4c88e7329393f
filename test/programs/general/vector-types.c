// GCC's vectors and SSE's intrinsics give the same lanes, and casts see the same bytes.
// expect: device
// flags: -fopenmp
// min-kernels: 4
// max-host-fallbacks: 0
#include <emmintrin.h>
#include <stdio.h>
enum { N = 256 };
typedef int Ints __attribute__((vector_size(16)));
typedef struct { double part[2]; } Pair;
typedef struct { int tag, word[5]; } Record;
static float x[4 * N], y[4 * N];
static double z[2 * N];
static Ints packed[N];
static Record records[N];
static long out[N];

static void show(void) {
  double total = 0;
  long bits = 0;
  for (int i = 0; i < 4 * N; i++) total += (y[i] + z[i / 2]) * (i % 7), bits += packed[i / 4][i % 4] + out[i / 4] % 1009;
  printf("%.2f %ld\n", total, bits);
}

int main(void) {
  for (int i = 0; i < 4 * N; i++) x[i] = i % 37 - 11.5f, records[i / 4].word[i % 5] = i * 40503;
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    __m128 a = _mm_loadu_ps(x + 4 * i), b = _mm_shuffle_ps(a, _mm_set1_ps(i), _MM_SHUFFLE(1, 0, 2, 3));
    __m128 smaller = _mm_cmplt_ps(a, b), size = _mm_andnot_ps(_mm_set1_ps(-0.0f), a);
    a = _mm_add_ps(_mm_and_ps(smaller, _mm_sqrt_ps(size * size)), _mm_max_ps(a, -b));
    _mm_storeu_ps(y + 4 * i, _mm_unpacklo_ps(a, _mm_movehl_ps(b, a)));
    _mm_storeu_pd(z + 2 * i, _mm_shuffle_pd(_mm_cvtps_pd(a), _mm_set_pd(1, 2), 1));
    __m128i whole = _mm_cvtps_epi32(a * _mm_set_ps(1, 1e12f, 1, 1));
    out[i] = _mm_movemask_ps(smaller) + _mm_cvtsi128_si64(_mm_srli_epi64(_mm_shuffle_epi32(whole, 0x9c), 3));
  }
  show();
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    Ints v = {i, -i, 3};
    v += (v << 2) + 1;
    v[i % 4] ^= 5;
    packed[i] = (v > 40) + ~v;
  }
  show();
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    Pair pair = *(Pair *)(z + 2 * i);
    out[i] = (long)(pair.part[0] * 3 + pair.part[1]);
  }
  show();
#pragma omp parallel for
  for (int i = 0; i < N; i++) out[i] = *(short *)(records[i].word + i % 5) + *(unsigned char *)(records[i].word + 2);
  show();
}
