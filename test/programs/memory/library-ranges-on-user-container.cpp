// A ranges algorithm sees results in a user's container.
// expect: device
// flags: -std=c++20
#include <algorithm>
#include <cstdio>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
struct Buffer {
  double *p;
  double *begin() const { return p; }
  double *end() const { return p + 1000; }
};
int main() {
  Buffer b{new double[1000]()};
  fill(b.p, 1000, 1);
  std::printf("%g\n", std::ranges::max(b));
  delete[] b.p;
}
