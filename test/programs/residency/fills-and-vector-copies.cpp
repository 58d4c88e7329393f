// expect: device
// min-kernels: 40
// max-bytes-moved: 150000
// An array is up to 16,000 bytes, and no step may move one.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <list>
#include <vector>

template <class T> void relax(int n) {
  std::vector<T> now(n), next(n), saved;
  for (int step = 0; step < 20; step++) {
    std::fill(next.begin(), next.end(), step + 0.5);
#pragma omp parallel for
    for (int i = 0; i < n; i++) next[i] += now[i] + i % 3;
    now = next;
    std::vector<T> copy = now;
    std::fill_n(copy.data(), 100, 0);
    std::copy(copy.begin(), copy.end() - 7, now.begin() + 7);
    std::copy_n(copy.data() + 200, 100, now.data());
    std::memset(&now[300], 0, sizeof(T) * (n / 10));
    saved = now;
  }
  std::printf("%g %g %g %g\n", double(now[5]), double(now[105]), double(saved[n - 1]),
              double(saved[301]));
}

// One text serves containers that the runtime can and cannot fill.
template <class Container> void reset(Container &values) {
  std::fill(values.begin(), values.end(), 4);
}

int main() {
  relax<double>(2000);
  relax<int>(2000);
  std::vector<int> vector(100);
  std::list<int> list(3);
#pragma omp parallel for
  for (int i = 0; i < 100; i++) vector[i] = i;
  reset(vector);
  reset(list);
  std::printf("%d %d\n", vector[9], list.back());
}
