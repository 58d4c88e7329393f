// Untranslated code. It lends memory, and keeps pointers for later calls that are given none.
#pragma once

#define FOREIGN_FUNCTIONS(owner)                                                                   \
  unsigned *owner##_pool(long skipped, long n);                                                    \
  unsigned *owner##_allocate(long n);                                                              \
  void owner##_free(void *block);                                                                  \
  void owner##_keep(int slot, unsigned *a, long n);                                                \
  unsigned owner##_sum(int slot);                                                                  \
  void owner##_change(int slot, long stride);                                                      \
  long owner##_save(int slot, int file);                                                           \
  long owner##_load(int slot, int file);
