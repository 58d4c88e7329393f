// A kernel sees the line with which getline refilled its buffer.
// expect: device
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  char text[] = "aaaa\nzzzz\nmmmm\n";
  FILE *file = fmemopen(text, 15, "r");
  size_t room = 4096;
  char *line = malloc(room);
  for (long n; (n = getline(&line, &room, file)) > 0;) {
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < n; i++) sum += line[i];
    printf("%ld\n", sum);
  }
  free(line);
  fclose(file);
}
