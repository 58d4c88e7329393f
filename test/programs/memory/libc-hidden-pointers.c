// libc sees results through a va_list, a kept pointer, a char ** and an iovec.
// expect: device
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
static char text[1001];
static void letters(int s) {
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) text[i] = 'a' + (s + i) % 13;
}
static void say(const char *format, ...) {
  va_list rest;
  va_start(rest, format);
  vprintf(format, rest);
  va_end(rest);
}
int main(void) {
  FILE *memory = fmemopen(text, 1000, "r"), *file = tmpfile();
  struct iovec part = {text, 1000};
  char *cursor = text, first = 0;
  letters(1);
  say("%.4s ", text);
  letters(2);
  printf("%d ", fgetc(memory));
  letters(3);
  if (pwritev2(fileno(file), &part, 1, 0, 0) < 0 || pread(fileno(file), &first, 1, 0) < 0) return 1;
  letters(4);
  strsep(&cursor, "h");
  printf("%d %ld\n", first, cursor ? (long)(cursor - text) : -1L);
  fclose(memory);
  fclose(file);
}
