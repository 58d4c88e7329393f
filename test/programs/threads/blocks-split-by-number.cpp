// A block whose threads or teams split the work by their numbers is one launch.
// expect: device
// flags: -fopenmp
// min-kernels: 5
// max-host-fallbacks: 0
#include <algorithm>
#include <cstdio>
#include <omp.h>
#include <vector>

static void show(const std::vector<long> &values, long extra) {
  unsigned long digest = extra;
  for (long value : values) digest = digest * 31 + value;
  std::printf("%lu\n", digest);
}

int main(int argc, char **) {
  const int n = 5000 + argc;
  std::vector<long> values(n), partial(8);
  long *data = values.data();

#pragma omp parallel
  {
    const int me = omp_get_thread_num(), count = omp_get_num_threads();
    const int each = (n + count - 1) / count, end = std::min(n, (me + 1) * each);
    for (int i = me * each; i < end; i++) values[i] = i % 13 + me;
  }
  show(values, 0);

  long total = 100;
#pragma omp parallel num_threads(3) reduction(+ : total)
  {
    long own = 0;
    for (int i = omp_get_thread_num(); i < n; i += omp_get_num_threads()) own += values[i];
    partial[omp_get_thread_num()] = own;
    total = own;
  }
  show(partial, total);

  long greatest = 0;
#pragma omp parallel
  {
    long own = 0;
    for (int i = omp_get_thread_num(); i < n; i += omp_get_num_threads())
      own = std::max(own, values[i] * (i % 97));
#pragma omp critical
    greatest = std::max(greatest, own);
  }
  show(values, greatest);

#pragma omp target teams num_teams((n + 1) / 2) thread_limit(2) map(data[ : n])
  {
    const int first = omp_get_team_num() * 2;
#pragma omp parallel
    for (int i = first + omp_get_thread_num(); i < std::min(first + 2, n); i += omp_get_num_threads())
      data[i] += omp_get_team_num();
  }
  show(values, 0);

#pragma omp target teams num_teams(7) map(data[ : n])
  for (int i = omp_get_team_num(); i < n; i += omp_get_num_teams()) data[i] *= 3;
  show(values, 0);

  // Its threads meet, so it stays on the host.
#pragma omp parallel num_threads(4)
  {
    const int me = omp_get_thread_num();
    for (int i = me; i < n; i += 4) values[i] += me;
#pragma omp barrier
    for (int i = 3 - me; i < n; i += 4) partial[me] += values[i];
  }
  show(partial, 0);
}
