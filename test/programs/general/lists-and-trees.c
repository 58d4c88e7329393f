// Each iteration walks and changes nodes of its own, which lie in many small allocations.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <stdio.h>
#include <stdlib.h>
enum { Lists = 300 };
struct node { long value; struct node *next, *other; };

static struct node *grow(int depth, long seed) {
  if (depth == 0) return NULL;
  struct node *top = malloc(sizeof *top);
  *top = (struct node){seed % 97, grow(depth - 1, 3 * seed + 1), grow(depth - 1, 5 * seed + 2)};
  return top;
}

static long weigh(const struct node *top, long *deepest, long depth) {
  if (depth > *deepest) *deepest = depth;
  return top ? top->value * depth + weigh(top->next, deepest, depth + 1) - weigh(top->other, deepest, depth + 1) : 0;
}

static int isEven(unsigned n);
static int isOdd(unsigned n) { return n != 0 && isEven(n - 1); }
static int isEven(unsigned n) { return n == 0 || isOdd(n - 1); }

int main(void) {
  struct node *heads[Lists] = {0};
  for (int k = 0; k < 20 * Lists; k++) {
    struct node *added = malloc(sizeof *added);
    *added = (struct node){k, heads[k * 7 % Lists]};
    heads[k * 7 % Lists] = added;
  }
  for (int step = 0; step < 3; step++) {
#pragma omp parallel for
    for (int i = 0; i < Lists; i++) {
      struct node *reversed = NULL;
      for (struct node *at = heads[i], *next; at; at = next) {
        next = at->next;
        at->next = reversed;
        at->value += reversed ? reversed->value % 5 : step;
        reversed = at;
      }
      heads[i] = reversed;
    }
    // The host changes the shape between launches.
    struct node *gone = heads[step];
    heads[step] = gone->next;
    free(gone);
  }
  unsigned long hash = 0;
  for (int i = 0; i < Lists; i++)
    for (struct node *at = heads[i]; at; at = at->next) hash = hash * 31 + at->value;

  for (int i = 0; i < Lists; i++) heads[i] = grow(1 + i % 6, i);
  long total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < Lists; i++) {
    long deepest = 0;
    total += weigh(heads[i], &deepest, 1);
    total += deepest * i + isEven(i);
  }
  printf("%lu %ld\n", hash, total);
}
