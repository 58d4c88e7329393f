// A loop that may print or throw runs on the device unless it would, and then wholly on the host.
// expect: device
// min-kernels: 11
// max-host-fallbacks: 3
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <vector>

static void gather(std::vector<int> &to, const std::vector<int> &from, const std::vector<int> &picks) {
#pragma looplift
  for (size_t i = 0; i < to.size(); i++) to[i] += from.at(picks[i]);
}

static void halve(int n, const int *from, int *to) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    assert(from[i] >= 0);
    to[i] = from[i] / 2;
    if (from[i] == 123456) std::cout << "odd one at " << i << std::endl;
    if (from[i] == 654321) {
      std::printf("stopped at %d after %d\n", i, to[i - 1]);
      std::exit(0);
    }
  }
}

int main() {
  const int n = 1000;
  std::vector<int> from(n), to(n), picks(n);
  for (int i = 0; i < n; i++) from[i] = 3 * i, picks[i] = i * 7 % n;
  gather(to, from, picks);
  gather(to, from, picks);
  picks[600] = 1 << 30;
  try {
    gather(to, from, picks);
  } catch (const std::out_of_range &) {
    std::printf("threw with %d and %d\n", to[599], to[601]);
  }
  halve(n, from.data(), to.data());
  halve(n, to.data(), picks.data());
  from[70] = 123456;
  halve(n, from.data(), to.data());
  std::printf("%d %d\n", to[70], picks[999]);
  from[80] = 654321;
  halve(n, from.data(), to.data());
  return 1;
}
