// Closures that another function made are reached by the names of their captures.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <cstdio>
#include <vector>

template <class Body> void forall(int n, const Body &body) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const Body own = body;
    own(i);
  }
}

template <class Body> void forallPairs(int n, Body body) {
  forall(n * n, [=](int k) { body(k / n, k % n); });
}

struct Grid {
  int side;
  std::vector<long> cells = std::vector<long>(side * side);

  void scale(char small, double large) {
    const short weights[3] = {1, 2, 3};
    forallPairs(side, [this, small, large, weights, shift = small + 1](int r, int c) {
      cells[r * side + c] = cells[r * side + c] * large + small * weights[c % 3] + shift;
    });
  }
};

int main(int argc, char **) {
  Grid grid{30 + argc};
  long offset = 5;
  const auto value = [&offset](auto k) { return k % 11 + offset; };
  for (int step = 0; step < 2; step++, offset++)
    forall(grid.side * grid.side, [&, step](int k) { grid.cells[k] += value(k) + step; });
  grid.scale(3, 2);
  unsigned long hash = 0;
  for (long cell : grid.cells) hash = hash * 31 + cell;
  std::printf("%lu\n", hash);
}
