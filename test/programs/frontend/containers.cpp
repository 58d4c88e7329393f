// The standard containers, value classes and lambdas inside kernels.
// expect: device
// min-kernels: 9
// max-host-fallbacks: 0
// flags: -std=c++20
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

struct Vec {
  double x = 0, y = 0;
  Vec operator+(const Vec &other) const { return {x + other.x, y + other.y}; }
  Vec &operator*=(double by) { return x *= by, y *= by, *this; }
  double norm() const { return std::abs(x) + std::abs(y); }
};

template <class T> class Matrix {
public:
  Matrix(int rows, int columns) : columns_(columns), values_(rows * columns) {}
  T &operator()(int i, int j) { return values_[i * columns_ + j]; }
  std::span<T> row(int i) { return {values_.data() + i * columns_, static_cast<size_t>(columns_)}; }

private:
  int columns_;
  std::vector<T> values_;
};

template <class T> T largest(std::span<const T> values) {
  T best = std::numeric_limits<T>::lowest();
#pragma omp parallel for reduction(max : best)
  for (size_t i = 0; i < values.size(); ++i) best = std::max(best, values[i]);
  return best;
}

int main() {
  constexpr int n = 300;
  std::vector<Vec> points(n);
  std::array<float, n> weights;
  auto owned = std::make_unique<long[]>(n);
  std::vector<std::array<int, 3>> triples(n);
  std::vector<std::pair<int, double>> pairs(n);
  Matrix<int> matrix(n, 40);
  const auto wave = [](int i) { return i * 37 % 101 - 50; };
  int shift = 3;
  const auto shifted = [&](int i) { return wave(i) + shift; };

#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    points[i] = Vec{1.0 * i, 2} + Vec{0, 1.0 * shifted(i)};
    weights[i] = std::clamp(wave(i), -20, 20);
    triples[i] = {i, wave(i), 1};
    std::swap(triples[i][0], triples[i][2]);
    pairs[i] = std::make_pair(i, 0.5 * i);
  }
#pragma omp parallel for
  for (Vec &point : points) point *= 0.5;
#pragma omp parallel for
  for (auto it = points.begin(); it != points.end(); ++it) it->x += 1;
#pragma omp parallel for
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < 40; ++j) matrix(i, j) = wave(i + j);
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    long sum = 0;
    for (int value : matrix.row(i)) sum += value;
    const auto [first, second] = pairs[i];
    owned[i] = sum + first + std::lround(second) + static_cast<long>(std::pow(2, i % 5)) + triples[i].back();
  }
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    std::array<double, 4> local{};
    std::fill(local.begin(), local.begin() + 2, points[i].norm());
    weights[i] += *std::max_element(local.begin(), local.end());
  }
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (size_t i = 0; i < points.size(); ++i) total += points[i].norm();
#pragma omp parallel for
  for (int i = 0; i < std::min(n, 100 * shift); ++i) owned[i] += std::min({i, 7, wave(i)}) + (owned ? __builtin_ctz(i + 1) : 0);
  std::printf("%g %g %ld\n", total, largest<float>(weights), largest<long>({owned.get(), n}));
}
