// The host sees the random engines that kernels advance, and the durations that they write.
// expect: device
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>
int main() {
  std::vector<std::minstd_rand> engines(1000);
  std::vector<std::chrono::duration<double>> times(1000);
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) times[i] = std::chrono::duration<double>(engines[i]());
  std::printf("%lu %g\n", (unsigned long)engines[5](), times[7].count());
}
