// Twenty steps on 1 MiB, through an index array. Then `save` writes the results to a file.
#include <stdio.h>
#include <stdlib.h>
enum { N = 1 << 18 };
long save(int file, const void *bytes, long count);
void beforeSaving(void);

static void step(int *values, const int *places) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) values[places[i]] += i % 3;
}

int main(void) {
  int *values = calloc(N, sizeof *values), *places = malloc(N * sizeof *places);
  FILE *file = tmpfile();
  for (int i = 0; i < N; i++) places[i] = N - 1 - i;
  for (int t = 0; t < 19; t++) step(values, places);
  beforeSaving();
  step(values, places);
  long sum = 0, saved = save(fileno(file), values, N * sizeof *values);
  rewind(file);
  for (int value; fread(&value, sizeof value, 1, file) == 1;) sum += value;
  printf("saved %ld, sum %ld\n", saved, sum);
}
