// Results survive when a growing vector copies elements whose move may throw.
// expect: device
#include <cstdio>
#include <deque>
#include <vector>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
struct Field {
  std::vector<double> v = std::vector<double>(1000);
  std::deque<int> history;
};
int main() {
  std::vector<Field> fields(1);
  fill(fields[0].v.data(), 1000, 1);
  fields.resize(5);
  std::printf("%g\n", fields[0].v[5]);
}
