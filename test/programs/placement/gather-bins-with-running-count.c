// An unannotated loop that packs the occupied slots of listed bins is one scan.
// expect: device
// flags: -fopenmp
// max-kernels: 40
#include <stdio.h>
#include <stdlib.h>
enum { Bins = 600, Slots = 16, Listed = 300 };
static int pack(const double *value, const int *used, const int *list, int listed, double *message) {
  int length = 0;
  for (int l = 0; l < listed; l++) {
    int bin = list[l];
    for (int s = 0; s < used[bin]; s++) message[length++] = value[bin * Slots + s];
  }
  return length;
}
int main(void) {
  double *value = calloc(Bins * Slots, 8), *message = malloc(Bins * Slots * 8), total = 0;
  int *used = malloc(Bins * 4), *list = malloc(Listed * 4);
  for (int b = 0; b < Bins; b++) used[b] = 3 + b % 11;
  for (int l = 0; l < Listed; l++) list[l] = l * 2;
  for (int step = 0; step < 5; step++) {
#pragma omp parallel for
    for (int k = 0; k < Bins * Slots; k++) value[k] += k % 9;
    total += message[pack(value, used, list, Listed, message) - 1];
  }
  printf("%g\n", total);
}
