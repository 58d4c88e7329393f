// Batches of steps that meet a zero, a huge or a tiny number run again with true divisions.
// expect: device
// max-host-fallbacks: 0
// flags: -ffp-contract=off
#include <math.h>
#include <stdio.h>
enum { Lines = 37, Steps = 301 };
static double p[Lines][Steps], q[Lines][Steps], d[Lines][Steps];

int main(void) {
  const double extremes[] = {0, 1e-310, 1e300, -1e-200, INFINITY};
  for (int i = 0; i < Lines; i++)
    for (int j = 0; j < Steps; j++) {
      d[i][j] = (i * 31 + j) % 97 == 0 && i % 3 ? extremes[(i + j) % 5] : 4 + (i + j) % 3;
      q[i][j] = (i + 7 * j) % 53 == 0 && i % 2 ? extremes[j % 4] : j % 9 + 1;
    }
#pragma looplift
  for (int i = 0; i < Lines; i++) {
    double total = 0;
    for (int j = 1; j < Steps; j++) {
      const double pivot = d[i][j];
      p[i][j] = (1 + (p[i][j - 1] > 0.25)) / pivot;
      q[i][j] = (q[i][j] + (q[i][j - 1] > 1)) / pivot;
      total += p[i][j] < q[i][j];
    }
    p[i][0] = total;
  }
  unsigned long digest = 0;
  for (int i = 0; i < Lines; i++)
    for (int j = 0; j < Steps; j++) {
      char text[80];
      snprintf(text, sizeof text, "%a %a", isnan(p[i][j]) ? -1 : p[i][j], isnan(q[i][j]) ? -1 : q[i][j]);
      for (const char *c = text; *c; c++) digest = digest * 131 + *c;
    }
  printf("%lu\n", digest);
}
