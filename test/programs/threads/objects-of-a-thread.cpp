// Each thread's generator, buffer and vector are the ones that it has on the host.
// expect: device
// flags: -fopenmp
// min-kernels: 4
// max-host-fallbacks: 0
#include <cstdio>
#include <omp.h>
#include <random>
#include <vector>

template <class T> struct Buffer {
  T items[600];
  int size = 0;
  void push(T item) { items[size++] = item; }
};

template <class T> unsigned long select(const std::vector<T> &values) {
  unsigned long digests[4];
#pragma omp parallel num_threads(4)
  {
    Buffer<T> kept;
    T last = 0;
#pragma omp for schedule(static)
    for (std::size_t i = 0; i < values.size(); i++)
      if (values[i] > 40) kept.push(last = values[i]);
    unsigned long digest = last;
    for (int i = 0; i < kept.size; i++) digest = digest * 7 + kept.items[i];
    digests[omp_get_thread_num()] = digest;
  }
  return digests[0] + 3 * digests[1] + 5 * digests[2] + 7 * digests[3];
}

int main() {
  std::vector<int> values(2000);
#pragma omp parallel num_threads(4)
  {
    std::mt19937 generator(omp_get_thread_num());
    std::uniform_int_distribution<int> draw(0, 99);
#pragma omp for
    for (int i = 0; i < 2000; i++) values[i] = draw(generator);
  }
  std::printf("%lu %lu\n", select(values), select(std::vector<short>(values.begin(), values.end())));

  long totals[4];
#pragma omp parallel num_threads(4)
  {
    const int me = omp_get_thread_num();
    std::vector<long> bins(10 + me);
#pragma omp for schedule(static)
    for (int i = 0; i < 2000; i++) bins[values[i] % bins.size()] += i + me;
    totals[me] = bins[3] - bins.back();
  }
  std::printf("%ld %ld %ld %ld\n", totals[0], totals[1], totals[2], totals[3]);
}
