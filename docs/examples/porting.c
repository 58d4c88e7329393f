// The program of porting.md, before and after its fix.
#include <math.h>
#include <stdio.h>

enum { Count = 100000 };
static double wave[Count];

int main(void) {
  int broken = 0;
#pragma omp parallel for reduction(+ : broken)
  for (int i = 0; i < Count; i++) {
    wave[i] = sin(i * 0.001);
#ifdef FIXED
    if (isnan(wave[i])) broken++;
#else
    if (isnan(wave[i])) printf("bad value at %d\n", i);
#endif
  }
  printf("%.4f, %d bad values\n", wave[Count - 1], broken);
}
