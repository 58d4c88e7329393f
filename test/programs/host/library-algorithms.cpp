// The C++ library sees fresh data through iterators, views, adaptors and nested containers.
// expect: device
// flags: -std=c++20
#include <algorithm>
#include <complex>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <sstream>
#include <tuple>
#include <valarray>
#include <vector>

constexpr int n = 4000;
using Values = std::vector<long>;

static void stir(long *v) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) v[i] = (v[i] * 31 + i + 7) % 10007;
}

static void show(const Values &v) {
  long sum = 0;
  for (std::size_t i = 0; i < v.size(); i++) sum += v[i] * static_cast<long>(i % 97 + 1);
  std::cout << sum << '\n';
}

struct Pair {
  Values left = Values(n), right = Values(n);
};

struct Grid {
  long &operator()(int row, int column) { return cells[row * columns + column]; }
  int columns = 40;
  Values cells = Values(n);
};

int main() {
  Values v(n), w(n);
  const auto again = [&] { stir(v.data()), stir(w.data()); };
  again(), std::cout << std::accumulate(v.begin(), v.end(), 0L) << '\n';
  again(), std::cout << *std::max_element(std::begin(v), std::end(v)) << '\n';
  again(), std::sort(v.rbegin(), v.rend());
  again(), std::ranges::reverse(w);
  again(), std::swap(v[1], w[2]);
  again(), std::swap(v, w);
  again(), std::tie(v[3], w[4]) = std::pair(w[5], v[6]);
  again(), std::cout << (v == w) << std::max(v[8], w[9]) << '\n';
  again(), std::istringstream("77") >> v[10];
  again(), std::transform(v.begin(), v.end(), w.begin(), w.begin(), std::plus<>());
  again(), std::for_each(v.begin(), v.begin() + 3, [&](long &x) { x += 1, stir(v.data()); });
  const auto kept = v.begin() + 20;
  const std::span<long> view(w);
  again(), std::cout << *kept << ' ' << kept[1] << ' ' << view.back() << '\n';
  again(), std::ranges::fill(view.subspan(5, 9), 3);
  for (again(); long &x : view.first(4)) x++, again();
  for (const long x : std::span(v).first(3)) std::cout << x << '\n', again();
  Values joined;
  again(), std::copy(v.begin(), v.end(), std::back_inserter(joined));
  stir(joined.data()), std::copy_n(w.begin(), 5, std::back_inserter(joined));
  show(v), show(w), show(joined);

  std::vector<Values> rows(3, Values(n));
  stir(rows[1].data());
  const auto copied = rows;
  stir(rows[2].data()), rows.push_back(rows[2]), show(copied[1]), show(rows[3]);
  std::map<int, Values> named{{1, v}};
  stir(named[1].data()), show(std::map(named).at(1));
  for (auto &[key, values] : named) stir(values.data()), std::cout << values[key] << '\n';
  Pair pair;
  stir(pair.right.data());
  const Pair twin = pair;
  std::optional<Values> perhaps = v;
  stir(perhaps->data()), show(twin.right), show(perhaps.value_or(w));
  const auto owned = std::make_unique<long[]>(n);
  stir(owned.get()), std::cout << owned[17] << '\n';
  std::valarray<long> array(n);
  stir(&array[0]), array += 2, stir(&array[0]), std::cout << array.sum() << '\n';
  Grid grid;
  stir(grid.cells.data());
  for (int row = 0; row < 100; row++) grid(row, 3) += grid(row, 4);
  stir(grid.cells.data()), show(grid.cells);
}
