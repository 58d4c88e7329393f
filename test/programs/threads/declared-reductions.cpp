// A user-defined reduction starts and merges one copy for each thread, whatever its combiner does.
// expect: device
// flags: -fopenmp
// min-kernels: 7
// max-host-fallbacks: 0
#include <algorithm>
#include <cstdio>
#include <functional>
#include <vector>

struct Best {
  double value;
  int where;
};
struct Moments {
  long count = 0, sum = 0;
  Moments &operator+=(const Moments &other) { return count += other.count, sum += other.sum, *this; }
};
static void start(Best *best) { *best = {1e30, -1}; }

#pragma omp declare reduction(least : Best : omp_out = omp_in.value < omp_out.value ? omp_in : omp_out) initializer(start(&omp_priv))
#pragma omp declare reduction(+ : Moments : omp_out += omp_in)
#pragma omp declare reduction(widest : int, long : omp_out = std::max(omp_out, omp_in)) initializer(omp_priv = 3)
#pragma omp declare reduction(again : long : omp_out += omp_in) initializer(omp_priv = omp_orig)
#pragma omp declare reduction(sums : std::vector<long> : std::transform(omp_out.begin(), omp_out.end(), omp_in.begin(), omp_out.begin(), std::plus<long>())) initializer(omp_priv = std::vector<long>(omp_orig.size()))

int main(int argc, char **) {
  const int n = 3000 + argc;
  std::vector<int> values(n);
  for (int i = 0; i < n; i++) values[i] = (i * 7919 + 13) % 10007;

  Best best{5000, -2};
#pragma omp parallel for reduction(least : best)
  for (int i = 0; i < n; i++)
    if (values[i] < best.value) best = {double(values[i]), i};

  Moments moments{1, 2};
#pragma omp parallel for reduction(+ : moments)
  for (int i = 0; i < n; i++) moments += {1, values[i]};

  // The threads count, and the greatest count wins.
  int most = 0;
  long repeated = 10;
#pragma omp parallel for reduction(widest : most) reduction(again : repeated) num_threads(3)
  for (int i = 0; i < n; i++) most += values[i] % 2, repeated++;

  std::vector<long> bins(7, 1);
#pragma omp parallel for reduction(sums : bins)
  for (int i = 0; i < n; i++) bins[values[i] % 7] += i;

  long inner = 0, outer = 0;
#pragma omp declare reduction(twice : long : omp_out += 2 * omp_in)
#pragma omp parallel reduction(twice : outer)
  {
#pragma omp for reduction(widest : inner)
    for (int i = 0; i < n; i++) inner += values[i];
#pragma omp for
    for (int i = 0; i < n; i++) outer += values[i];
  }
  std::printf("%g %d %ld %ld %d %ld %ld %ld %ld\n", best.value, best.where, moments.count, moments.sum, most,
              repeated, bins[2], inner, outer);
}
