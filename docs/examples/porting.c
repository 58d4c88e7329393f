// The program of porting.md, before and after its fix.
#include <math.h>
#include <stdio.h>

enum { Count = 100000 };
static double wave[Count];

int main(void) {
  int broken = 0;
#pragma omp parallel for reduction(+ : broken)
  for (int i = 0; i < Count; i++) {
#ifdef FIXED
    const double angle = i * 0.001;
#else
    const long double angle = i * 0.001L;
#endif
    wave[i] = sin(angle);
    if (isnan(wave[i])) broken++;
  }
  printf("%.4f, %d bad values\n", wave[Count - 1], broken);
}
