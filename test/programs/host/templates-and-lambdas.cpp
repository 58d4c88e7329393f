// Each instantiation launches its own kernel, and data stays on the device across std::function.
// expect: device
// The loop in forEach stays on the host, since its lambdas come from another function.
// min-kernels: 35
// max-host-fallbacks: 0
// max-bytes-moved: 700000
// flags: -std=c++17 -Wall -Wextra -Werror -Wno-unknown-pragmas
#include <cstdio>
#include <functional>
#include <vector>

constexpr int n = 10000;

template <class Body> static void forEach(int count, Body body) {
#pragma omp parallel for
  for (int i = 0; i < count; i++) body(i);
}

template <class Array, int Step> struct Filler {
  void fill(Array &array) const;
};

template <class Renamed, int By> void Filler<Renamed, By>::fill(Renamed &array) const {
#pragma omp parallel for
  for (int i = 0; i < n; i++) array[i] += By * (i % 7);
}

template <class... Arrays> static long firsts(const Arrays &...arrays) { return (arrays[1] + ...); }

constexpr int sumOf(const int *values, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  return sum;
}
constexpr int digits[] = {1, 2, 3};
static_assert(sumOf(digits, 3) == 6);

static void repeat(int times, const std::function<void()> &step) {
  for (int time = 0; time < times; time++) step();
}

int main() {
  std::vector<int> whole(n);
  std::vector<double> real(n);
  int *raw = whole.data();
  Filler<std::vector<double>, 2>().fill(real);
  Filler<int *, 2>().fill(raw);
  Filler<int *, 3>().fill(raw);
  forEach(n, [&](int i) { real[i] += whole[i]; });
  forEach(n, [=](int i) { raw[i] *= 2; });
  const auto scale = [](auto &values, int by) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) values[i] *= by;
  };
  scale(whole, 3);
  scale(real, 5);
  repeat(30, [&] {
#pragma omp parallel for
    for (int i = 0; i < n; i++) whole[i] += i % 4;
  });
  std::printf("%ld %d %g\n", firsts(whole, raw), sumOf(raw, n), real[n - 1]);
}
