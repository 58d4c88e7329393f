// A launch that has written much and then needs the host leaves no trace.
// expect: device
// max-host-fallbacks: 6
// flags: -fopenmp
// warning: runs on the host whenever an iteration reaches line 27
#include <cstdio>
#include <cstdlib>
#include <vector>

static void show(const std::vector<std::vector<int>> &rows) {
  unsigned long hash = 0;
  for (const auto &row : rows)
    for (int value : row) hash = hash * 31 + value;
  std::printf("%lu\n", hash);
}

int main() {
  const int n = 200;
  std::vector<std::vector<int>> rows(n);
  std::vector<int> counts(n);
  for (int i = 0; i < n; i++) rows[i].assign(3 + i % 5, i);
  for (int step = 0; step < 3; step++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      counts[i]++;
      for (int &value : rows[i]) value += counts[i];
      if (step == 1 && i == 77) rows[i][0] += std::atoi("12");
    }
  }
  show(rows);
  // The rows grow into memory that must outlive the iteration.
#pragma omp parallel for
  for (int i = 0; i < n; i++) rows[i].push_back(counts[i]++);
  show(rows);
  // The host could not follow a pointer to the device's copy of a literal.
  std::vector<const char *> names(n);
#pragma omp parallel for
  for (int i = 0; i < n; i++) names[i] = counts[i]++ % 2 == i % 2 ? "even" : "odd";
  std::printf("%s %s %d\n", names[4], names[5], counts[9]);
  // A card cannot read across a word's boundary.
  std::vector<char> packed(5 * n + 4, 1);
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    typedef int Loose __attribute__((aligned(1), may_alias));
    counts[i] += *reinterpret_cast<Loose *>(&packed[5 * i]) % 7;
  }
  int caught = 0;
#pragma omp parallel for reduction(+ : caught)
  for (int i = 0; i < n; i++) {
    rows[i][1] *= 2;
    try {
      counts[i] += rows[i].at(4);
    } catch (const std::exception &) {
      caught++;
    }
  }
  show(rows);
  std::printf("%d %d %d\n", caught, counts[0], counts[n - 1]);
}
