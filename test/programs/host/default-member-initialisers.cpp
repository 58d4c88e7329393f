// A default member initialiser sees what a kernel left in an earlier member.
// expect: device
#include <cstdio>
#include <vector>

static std::vector<int> squares(int n) {
  std::vector<int> values(n);
#pragma omp parallel for
  for (int i = 0; i < n; i++) values[i] = i * i;
  return values;
}

struct Table {
  explicit Table(int n) : values(squares(n)) {}
  std::vector<int> values;
  int last = values.back();
  std::vector<int> copy = values;
};

int main() {
  const Table table(1000);
  std::printf("%d %d\n", table.last, table.copy[3]);
}
