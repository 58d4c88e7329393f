// A program may replace the global operator new with one that calls malloc.
// expect: device
#include <cstdio>
#include <cstdlib>
#include <vector>
void *operator new(std::size_t n) { return std::malloc(n); }
void operator delete(void *p) noexcept { std::free(p); }
void operator delete(void *p, std::size_t) noexcept { std::free(p); }
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
int main() {
  for (int t = 0; t < 3; t++) {
    std::vector<double> v(1000);
    fill(v.data(), 1000, t);
    std::printf("%g\n", v[5]);
  }
}
