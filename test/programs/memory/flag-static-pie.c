// A program links and starts with -static-pie.
// expect: any
// mirrors: eager
// flags: -static-pie
#include <stdio.h>
int main(void) { puts("started"); }
