// The smallest value is kept with a text that says where it was found.
// expect: device
// flags: -fopenmp
// min-kernels: 1
#include <stdio.h>
#include <string.h>
enum { Parts = 50, Width = 200 };
static double gap[Parts * Width], pace[Parts * Width];
int main(void) {
  for (int i = 0; i < Parts * Width; i++) gap[i] = 2 + (i * 7919 + 13) % 10007;
  double least = 1e30;
  char why[48] = "none";
#pragma omp parallel for
  for (int p = 0; p < Parts; p++) {
    double mine = 1e30;
    int at = -1;
    for (int i = p * Width; i < (p + 1) * Width; i++) {
      pace[i] = gap[i] / 4;
      if (pace[i] < mine) { mine = pace[i]; at = i; }
    }
    char text[48];
    snprintf(text, sizeof text, "cell %d", at);
#pragma omp critical
    if (mine < least) { least = mine; strcpy(why, text); }
  }
  printf("%g from %s\n", least, why);
}
