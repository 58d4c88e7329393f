// Results survive std::swap of a class with a destructor, which copies its vector.
// expect: device
#include <cstdio>
#include <utility>
#include <vector>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
struct Grid {
  std::vector<double> v = std::vector<double>(1000);
  virtual ~Grid() = default;
};
int main() {
  Grid now, next;
  fill(next.v.data(), 1000, 1);
  std::swap(now, next);
  std::printf("%g\n", now.v[5]);
}
