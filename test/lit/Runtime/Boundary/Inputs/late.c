// Loads its `save` from the library that LIBRARY names, once loops have run.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

static long (*loaded)(int, const void *, long);

void beforeSaving(void) {
  void *library = dlopen(getenv("LIBRARY"), RTLD_LAZY | RTLD_DEEPBIND);
  loaded = (long (*)(int, const void *, long))dlsym(library, getenv("FUNCTION"));
}

long save(int file, const void *bytes, long count) { return loaded(file, bytes, count); }
