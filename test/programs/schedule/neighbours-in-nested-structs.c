// A list of structs inside a struct is read in place, and a team shares the particles of a box.
// expect: device
// max-kernels: 1
// max-host-fallbacks: 0
// flags: -fopenmp
#include <stdio.h>

enum { Boxes = 50, Each = 40 };
struct Link { short tag; int box; long weights[2]; };
struct Box { int count; struct Link links[6]; long first; };
static struct Box boxes[Boxes];
static long charge[Boxes * Each], force[Boxes * Each];

int main(void) {
  for (int b = 0; b < Boxes; b++) {
    boxes[b].count = b % 7;
    boxes[b].first = b * 3 % Boxes * Each;
    for (int k = 0; k < 6; k++) boxes[b].links[k] = (struct Link){k - 3, (b + k * k) % Boxes, {b, -k}};
  }
  for (int i = 0; i < Boxes * Each; i++) charge[i] = i * 13 % 29;
#pragma omp parallel for
  for (int b = 0; b < Boxes; b++)
    for (int k = 0; k < boxes[b].count; k++) {
      const struct Link link = boxes[b].links[k];
      const long *other = charge + boxes[link.box].first;
      long *own = force + boxes[b].first;
      const long scale = boxes[b].links[k].weights[k % 2] + link.tag + link.weights[1];
      for (int i = 0; i < Each; i++)
        for (int j = 0; j < Each; j++) own[i] += (other[j] ^ i) * scale;
    }
  unsigned long sum = 0;
  for (int i = 0; i < Boxes * Each; i++) sum = sum * 31 + force[i];
  printf("%lu\n", sum);
}
