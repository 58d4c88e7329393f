// A vector that std::function or std::invoke returns holds what a loop wrote.
// expect: device
// flags: -std=c++17
#include <cstdio>
#include <functional>
#include <vector>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
static std::vector<double> make() {
  std::vector<double> v(1000);
  fill(v.data(), 1000, 1);
  return v;
}
int main() {
  std::function<std::vector<double>()> f = [] { return make(); };
  double s = 0;
  for (double x : f()) s = s / 2 + x;
  std::printf("%g ", s);
  std::printf("%g\n", std::invoke(make)[5]);
}
