// A catch by value, a thread_local's initialiser and an array's filler see results.
// expect: device
#include <cstdio>
#include <vector>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
static double table[1000];
thread_local double cached = table[5];
struct Sample { double x = table[5]; };
static std::vector<double> make() {
  std::vector<double> v(1000);
  fill(v.data(), 1000, 1);
  return v;
}
int main() {
  fill(table, 1000, 2);
  double first = cached;
  fill(table, 1000, 3);
  Sample samples[3] = {};
  std::printf("%g %g ", first, samples[2].x);
  try { throw make(); } catch (std::vector<double> v) { std::printf("%g\n", v[5]); }
}
