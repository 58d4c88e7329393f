// A flag that starts as neither 0 nor 1 keeps its value if no iteration assigns it.
// expect: device
// max-host-fallbacks: 2
#include <stdio.h>

static int anyAbove(int n, const int *values, int flag) {
#pragma looplift
  for (int i = 0; i < n; i++) flag = flag || values[i] > 3;
  return flag;
}

int main(void) {
  int values[100] = {[70] = 4};
  printf("%d\n", anyAbove(0, values, 3));
  printf("%d\n", anyAbove(50, values, 3));
  printf("%d\n", anyAbove(50, values, 0));
  printf("%d\n", anyAbove(100, values, 0));
}
