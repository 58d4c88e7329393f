// `stdout` is a macro, and is declared in an `extern "C"` block.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <cstdio>

int main() {
  static int kinds[300], weights[300];
  for (int i = 0; i < 300; i++) kinds[i] = i == 170 ? 9 : i % 2;
#pragma omp parallel for
  for (int i = 0; i < 300; i++) {
    if (kinds[i] > 1) std::fprintf(stdout, "bad kind at %d\n", i);
    weights[i] = 3 * kinds[i];
  }
  std::printf("%d %d\n", weights[170], weights[299]);
}
