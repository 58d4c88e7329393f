// Structs, pointer temporaries, jumps, callees and math functions inside kernels.
// expect: device
// min-kernels: 8
// max-host-fallbacks: 0
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SQUARE(x) ((x) * (x))
#define SWAP(a, b) do { int held = a; a = b; b = held; } while (0)

typedef struct { float x, y, z; } float3;
typedef enum { Solid, Liquid = 5, Gas } Phase;
typedef struct {
  char tag;
  float3 position;
  double history[3];
  const char *name;
  Phase phase;
  bool alive;
} Particle;
typedef struct { int count; Particle *items; double energy; } System;

static float3 scaled(float3 v, float by) { return (float3){v.x * by, v.y * by, v.z * by}; }
static void bump(double *value, int by) { *value += by; }
static int collatz(unsigned n) {
  for (int steps = 0;; steps++) {
    if (n <= 1) return steps;
    n = n % 2 ? 3 * n + 1 : n / 2;
  }
}
static int search(const int *sorted, int count, int key) {
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1; else high = middle;
  }
  return low;
}

static void step(System *system) {
#pragma omp parallel for
  for (int i = 0; i < system->count; i++) {
    Particle *p = &system->items[i];
    if (!p->alive) continue;
    p->position = scaled(p->position, 2);
    for (int k = 2; k > 0; k--) p->history[k] = p->history[k - 1];
    bump(p->history, p->tag);
    switch (p->phase) {
    case Solid: p->phase = Liquid; break;
    case Liquid: p->tag++; // Falls through.
    default: p->phase = Gas;
    }
  }
#pragma looplift
  for (int i = 0; i < system->count; i++) system->energy += SQUARE(system->items[i].position.y);
}

int main(void) {
  const int n = 500;
  System system = {n, calloc(n, sizeof(Particle)), 0.5};
  int *sorted = malloc(n * sizeof *sorted), *found = malloc(n * sizeof *found);
  int8_t *bytes = malloc(n);
  double *real = malloc(n * sizeof *real);
  for (int i = 0; i < n; i++)
    system.items[i] = (Particle){i % 9, {i, i % 16, 1}, {1, 2, 3}, "p", i % 2 ? Solid : Liquid, i % 5};
  step(&system);
  step(&system);
#pragma omp parallel for
  for (size_t i = 0; i < (size_t)n; i++) sorted[i] = 3 * i;
#pragma omp parallel for
  for (int i = n - 1; i >= 0; --i) {
    int window[5];
    for (int k = 0; k < 5; k++) window[k] = collatz(i + k);
    for (int k = 0; k < 5; k++)
      for (int *p = window; p != window + 4 - k; p++)
        if (p[0] > p[1]) SWAP(p[0], p[1]);
    found[i] = window[2] + search(sorted, n, i) + __builtin_popcount(i);
  }
#pragma omp parallel for
  for (int8_t *p = bytes; p < bytes + n; p++) *p = (int8_t)(found[p - bytes] << 3) >> 1;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const double x = i % 7 ? i : NAN;
    real[i] = isnan(x) ? -1 : floor(sqrt(x) * 8) + fmin(x, 9) + fabsf(-1.5f) + abs(bytes[i]) + ldexp(1, i % 4);
  }
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++) total += real[i];
  printf("%g %g\n", system.energy, total);
  for (int i = 0; i < n; i += 41) {
    const Particle *p = &system.items[i];
    printf("%d %g %g %g %s %d %d %d\n", p->tag, p->position.x, p->history[0], p->history[2], p->name, p->phase, found[i], bytes[i]);
  }
  free(system.items), free(sorted), free(found), free(bytes), free(real);
}
