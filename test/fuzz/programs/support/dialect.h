// What depends on a program's flags, and so cannot be compiled once for all.
#pragma once

#ifndef SCALE
#define SCALE 1
#endif

enum Shade { DARK, LIGHT };
struct Pixel {
  Shade front, back;
};

#ifdef _OPENMP
#include <omp.h>
static inline int thread_number() { return omp_get_thread_num(); }
static inline int thread_count() { return omp_get_num_threads(); }
// A forked child would wait for ever on the threads that libgomp keeps.
static inline void end_idle_threads() { omp_pause_resource_all(omp_pause_hard); }
#else
static inline int thread_number() { return 0; }
static inline int thread_count() { return 1; }
static inline void end_idle_threads() {}
#endif
