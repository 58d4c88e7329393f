// Handlers and destructors see the results of launches that an exception cut short.
// expect: device
#include <array>
#include <cstdio>
#include <stdexcept>
#include <vector>

static void add(int *v, int n, int by) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) v[i] += by + i % 5;
}

struct Reporter {
  explicit Reporter(std::vector<int> &watched) : first(watched[0]), values(watched) {}
  ~Reporter() { std::printf("from %d to %d\n", first, values[0]); }
  int first;
  std::vector<int> &values;
};

struct AddsAtTheEnd {
  std::vector<int> &values;
  ~AddsAtTheEnd() { add(values.data(), values.size(), 100); }
};

static void fail(std::vector<int> &v) {
  std::array<int, 3000> scratch{};
  const Reporter reporter(v);
  add(scratch.data(), scratch.size(), 1);
  add(v.data(), v.size(), scratch[7]);
  throw std::runtime_error("stop");
}

static int recover(std::vector<int> &v) try {
#pragma omp parallel for
  for (std::size_t i = 0; i < v.size(); i++) v[i] *= 2;
  fail(v);
  return 0;
} catch (const std::exception &) {
  return v[11];
}

int main() {
  std::vector<int> v(20000, 1);
  for (int round = 0; round < 3; round++) {
    try {
      fail(v);
    } catch (const std::exception &error) {
      std::printf("%s %d\n", error.what(), v.at(12));
    }
  }
  std::printf("%d\n", recover(v));
  for (int round = 0; round < 3; round++) {
    std::printf("%d\n", v.back());
    const AddsAtTheEnd guard{v};
  }
  std::printf("%d\n", v.back());
}
