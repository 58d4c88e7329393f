// A parallel loop has to run on the host, while its data is on the device. The short loops that its
// iterations call take the data home, and do not each launch.
// expect: device
// offload: auto
// flags: -fopenmp
// max-kernels: 6
#include <stdio.h>
#include <stdlib.h>

enum { Chunks = 1024, Length = 1024 };

// The branch is never taken. It only makes the cost model start the device at once.
static void fill(double *a, int rounds) {
#pragma omp parallel for
  for (int i = 0; i < Chunks * Length; i++) {
    int value = i % 7;
    if (value > 7)
      for (int round = 0; round < rounds; round++) value = (value * value + round) % 103;
    a[i] = value;
  }
}

static void scale(double *chunk) {
  for (int i = 0; i < Length; i++) chunk[i] *= 2;
}

int main(int argc, char **argv) {
  double *a = malloc(sizeof(double) * Chunks * Length);
  // The launcher cannot tell what these lead to, and so fetches nothing ahead.
  static struct {
    double *values;
  } chunks[Chunks];
  for (int chunk = 0; chunk < Chunks; chunk++) chunks[chunk].values = a + chunk * Length;
  fill(a, 1000000 * argc);
#pragma omp parallel for
  for (int chunk = 0; chunk < Chunks; chunk++) {
    if (chunk < Chunks && getenv("NO_SUCH_VARIABLE")) puts("never");
    scale(chunks[chunk].values);
  }
  double sum = 0;
  for (int i = 0; i < Chunks * Length; i += 1001) sum += a[i] * (i % 3);
  printf("%.0f\n", sum);
  free(a);
}
