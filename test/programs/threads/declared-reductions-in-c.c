// The same in C. A reduction that a function declares keeps its loop on the host.
// expect: device
// flags: -fopenmp
#include <stdio.h>
typedef struct { int low, high; } Range;
static void widen(Range *range, const Range *other) {
  if (other->low < range->low) range->low = other->low;
  if (other->high > range->high) range->high = other->high;
}
#define MERGE(to, from) widen(&to, &from)
#pragma omp declare reduction(hull : Range : MERGE(omp_out, omp_in)) initializer(omp_priv = {1 << 30, -(1 << 30)})
static int values[4000];

int main(void) {
  for (int i = 0; i < 4000; i++) values[i] = i * 7919 % 10007 - 300;
  Range range = {0, 0};
#pragma omp parallel for reduction(hull : range)
  for (int i = 0; i < 4000; i++) widen(&range, &(Range){values[i], values[i] + 1});
#pragma omp declare reduction(hull : long : omp_out += 3 * omp_in)
  long total = 0;
#pragma omp parallel for reduction(hull : total)
  for (int i = 0; i < 4000; i++) total += values[i];
  printf("%d %d %ld\n", range.low, range.high, total);
}
