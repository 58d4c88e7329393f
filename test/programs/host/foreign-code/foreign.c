#include "plan.h"

static int *kept, keptCount;

void prepare(int *values, int count) { kept = values, keptCount = count; }

long execute(int changed) {
  long sum = 0;
  for (int i = 0; i < keptCount; i++) sum += kept[i];
  kept[changed] += 100;
  return sum;
}

long executeAfter(int (*callback)(int *)) { return execute(callback(kept)); }
