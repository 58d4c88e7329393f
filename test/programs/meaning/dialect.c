// Kernels see the macros, constants and arithmetic that the host's compiler does.
// expect: device
// max-host-fallbacks: 0
// flags: -Xpreprocessor -DSCALE=3 -Wp,-DSHIFT=2 -fsingle-precision-constant -fwrapv -funsigned-char -fshort-enums
#include <limits.h>
#include <stdio.h>
#ifndef __has_feature
#define __has_feature(x) 0
#endif
#if __GNUC__ >= 7 && !defined(__clang__) && !__has_builtin(__builtin_assume)
typedef double real;
#else
typedef float real;
#endif
#if __has_attribute(noipa) && !__has_feature(c_alignas)
#define BIAS 1
#endif
enum { N = 1000 };
static const double third = 0.3;
enum Colour { Red, Green };
static real a[N];
static float tenth[N];
static int x[N], wraps[N];
static struct { enum Colour colour; char shade; } pixels[N];

int main(void) {
  struct Pair { char tag; int value; } pairs[N];
  int over = 0, count = 0;
  for (int i = 0; i < N; i++) a[i] = i, tenth[i] = 0.1, x[i] = INT_MAX - i;
#pragma omp parallel for reduction(+ : over)
  for (int i = 0; i < N; i++) {
    a[i] = i * SCALE + SHIFT + BIAS + __COUNTER__ + a[i] * 0.1 + third;
    over += tenth[i] > 0.1;
    wraps[i] = x[i] + 100 < x[i];
    pixels[i].shade = -i;
    pairs[i].value = pixels[i].shade + sizeof(enum Colour);
  }
  for (int i = 0; i < N; i++) count += wraps[i];
  printf("%.12g %d %d %d %d\n", a[__COUNTER__ + 70], over, count, pairs[5].value, __COUNTER__);
}
