// Library code sees results through a returned reference, a reference_wrapper and a stored getter.
// expect: device
#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>
#include <vector>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
struct Body { double m; double mass() const { return m; } };
static Body bodies[1000];
int main() {
  std::vector<double> v(1000);
  std::vector<std::reference_wrapper<double>> refs(v.begin(), v.begin() + 9);
  int picks[1] = {500};
  double out[2];
  fill(v.data(), 1000, 1);
  std::transform(picks, picks + 1, out, [&](int i) -> const double & { return v[i]; });
  fill(v.data(), 1000, 2);
  double sum = std::accumulate(refs.begin(), refs.end(), 0.0);
  std::vector<Body *> some{&bodies[5]};
  auto mass = std::mem_fn(&Body::mass);
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) bodies[i].m = i;
  std::transform(some.begin(), some.end(), out + 1, mass);
  std::printf("%g %g %g\n", out[0], sum, out[1]);
}
