// The threads of a team meet at barriers: in loops, in callees, on different paths, and with
// arrays and pointers of their own that outlast them.
// expect: device
// flags: -fopenmp
// min-kernels: 4
// max-host-fallbacks: 0
#include <cstdio>
#include <omp.h>
#include <vector>

enum { Teams = 37, Threads = 4 };

static void show(const std::vector<long> &values) {
  unsigned long digest = 0;
  for (long value : values) digest = digest * 31 + value;
  std::printf("%lu\n", digest);
}

static long sumOfTeam(long *slots, long own) {
  const int me = omp_get_thread_num();
  slots[me] = own;
  for (int half = omp_get_num_threads() / 2; half > 0; half /= 2) {
#pragma omp barrier
    if (me < half) slots[me] += slots[me + half];
  }
#pragma omp barrier
  const long sum = slots[0];
#pragma omp barrier
  return sum;
}

int main(int argc, char **) {
  std::vector<long> values(Teams * Threads);
  long *out = values.data();

#pragma omp target teams num_teams(Teams) thread_limit(Threads) map(out[0 : Teams * Threads])
  {
    long slots[Threads];
#pragma omp parallel num_threads(Threads)
    {
      const int at = omp_get_team_num() * Threads + omp_get_thread_num();
      long history[3] = {}, own = at * argc;
      for (int round = 0; round < 2 + omp_get_team_num() % 3; round++) {
        own = own * 3 + sumOfTeam(slots, own) % 101;
        history[round % 3] += own;
        if (round == 1) continue;
        own -= history[(round + 2) % 3];
      }
      out[at] = own + history[1];
    }
  }
  show(values);

  // One thread decides how long all go on.
#pragma omp target teams num_teams(Teams) thread_limit(Threads) map(out[0 : Teams * Threads])
  {
    int left = omp_get_team_num() % 5;
    long total = 0;
#pragma omp parallel num_threads(Threads)
    {
      const int me = omp_get_thread_num(), at = omp_get_team_num() * Threads + me;
      while (true) {
#pragma omp atomic
        total += out[at] % 7 + left;
#pragma omp barrier
        if (me == Threads - 1) left--;
        out[at] += total;
#pragma omp barrier
        if (left < 0) break;
      }
    }
  }
  show(values);

#pragma omp target teams num_teams(Teams) thread_limit(Threads) map(out[0 : Teams * Threads])
  {
    long message = 0;
#pragma omp parallel num_threads(Threads)
    {
      const int me = omp_get_thread_num(), at = omp_get_team_num() * Threads + me;
      switch (me) {
      case 2: message = out[at];
#pragma omp barrier
      case -1: break;
      default: {
#pragma omp barrier
        out[at] -= message * me;
      }
      }
    }
  }
  show(values);

#pragma omp target teams num_teams(Teams) thread_limit(Threads) map(out[0 : Teams * Threads])
  {
    long *rows[Threads];
#pragma omp parallel num_threads(Threads)
    {
      const int me = omp_get_thread_num(), at = omp_get_team_num() * Threads + me;
      long row[2] = {out[at] % 11, at};
      rows[me] = row;
#pragma omp barrier
      out[at] = rows[(me + 1) % Threads][0] * 1000 + rows[(me + 2) % Threads][1];
#pragma omp barrier
    }
  }
  show(values);
}
