#include <stdio.h>
static const int *kept;
static int unread[50000];
int *lend(void) { return unread; }
void watch(const int *values) { kept = values; }
__attribute__((destructor)) static void last(void) { printf("library %d\n", kept[40000]); }
