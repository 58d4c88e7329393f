// A program may wrap malloc itself, as cmocka tests and leak counters do.
// expect: any
// flags: -Wl,--wrap=malloc
#include <stdio.h>
#include <stdlib.h>
void *__real_malloc(size_t);
void *__wrap_malloc(size_t bytes) { return __real_malloc(bytes); }
int main(void) { free(malloc(8)); puts("linked"); }
