// The launcher reads a pointer from one element, while the loop writes other fields of them all.
// The last loop changes, under another name, a size that its launcher reads.
// expect: device
// min-kernels: 6
// max-host-fallbacks: 1
#include <stdio.h>
#include <stdlib.h>

enum { Points = 500, Axes = 24 };

struct Point {
  float weight;
  const float *place;
  long nearest;
  float distance;
};

static float distanceBetween(const float *a, const float *b) {
  float sum = 0;
  for (int axis = 0; axis < Axes; axis++) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return sum;
}

static void offer(struct Point *points, long centre) {
#pragma omp parallel for
  for (int i = 0; i < Points; i++) {
    const float distance = distanceBetween(points[i].place, points[centre].place);
    if (distance < points[i].distance) {
      points[i].distance = distance;
      points[i].nearest = centre;
      points[i].weight += 1;
    }
  }
}

static void follow(struct Point *points, struct Point *same, long leader) {
#pragma looplift
  for (int i = 0; i < Points; i++) {
    for (long axis = 0; axis < points[leader].nearest; axis++) same[i].weight += same[0].place[axis];
    same[i].nearest = 2;
  }
}

int main(void) {
  float *places = malloc(sizeof(float) * (Points + 1) * Axes);
  struct Point *points = malloc(sizeof *points * Points);
  for (int i = 0; i < (Points + 1) * Axes; i++) places[i] = i * 7 % 13;
  for (int i = 0; i < Points; i++) points[i] = (struct Point){0, places + i * Axes, -1, 1e9F};
  for (int centre = 0; centre < 6; centre++) offer(points, centre * 71);
  long sum = 0;
  for (int i = 0; i < Points; i++) sum += points[i].nearest + (long)points[i].weight * (i % 5);
  printf("%ld\n", sum);
  points[Points / 2].nearest = 9;
  follow(points, points, Points / 2);
  printf("%g %g\n", points[0].weight, points[Points - 1].weight);
  free(places), free(points);
}
