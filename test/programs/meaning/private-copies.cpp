// Each data clause gives the loop a copy, however it is spelled, and the original keeps its value.
// expect: device
// flags: -fopenmp
#include <complex>
#include <cstdio>
#include <vector>
#define SCRATCH work
#define CLAUSES(x) private(x) schedule(static)
enum { N = 1000 };
static int a[N], pick[N], counter = -3, global = -4;
namespace scratch { int work[100]; }
struct Started { int value = 7; };
struct Counted {
  int value = 1;
  Counted() = default;
  Counted(const Counted &other) : value(other.value + 1) {}
};

static void show(const char *what, long first = 0, long second = 0) {
  long sum = 0;
  for (int i = 0; i < N; i++) sum += a[i] * (i % 7 + 1L), a[i] = 0;
  std::printf("%s: %ld %ld %ld\n", what, sum, first, second);
}

struct Solver {
  int work[100] = {}, last = 3;
  void run() {
#pragma omp parallel for private(work, last)
    for (int i = 0; i < N; i++) {
      work[pick[i]] = last = i + 1;
      a[i] = work[pick[i]] + last;
    }
  }
};

template <class T> void nest(T seed) {
  int i = -1, j = -2;
#pragma omp parallel for collapse(2) firstprivate(seed) private(j)
  for (i = 0; i < 10; i++)
    for (j = 0; j < 100; j++) a[100 * i + j] = int(seed) + j;
  show("template", i, j);
}

int main(int argc, char **) {
  for (int i = 0; i < N; i++) pick[i] = i % 100;
  int work[100] = {};
#pragma omp parallel for CLAUSES(SCRATCH)
  for (int i = 0; i < N; i++) work[pick[i]] = i + 1, a[i] = work[pick[i]];
  show("macro", work[5]);
#pragma omp parallel for private(scratch::work)
  for (int i = 0; i < N; i++) {
    scratch::work[pick[i]] = i + 1;
    a[i] = scratch::work[pick[i]] + work[1];
  }
  show("qualified", scratch::work[5]);
  Solver solver;
  solver.run();
  show("member", solver.work[5], solver.last);
  nest(3), nest(4.5);

#pragma omp parallel for private(global)
  for (counter = 0; counter < N; counter++) global = counter, a[counter] = global;
  show("globals", counter, global);
  int t = 5, u = 5;
#pragma omp parallel for default(firstprivate) shared(a)
  for (int i = 0; i < N; i++) t = 2 * i, a[i] = t;
#pragma omp target teams distribute parallel for map(a)
  for (int i = 0; i < N; i++) u = 2 * i, a[i] += u;
  show("implicit", t, u);
#pragma omp target teams distribute parallel for map(a, u) lastprivate(u)
  for (int i = 0; i < N; i++) u = 3 * i, a[i] = u;
  show("mapped", u);

  std::vector<int> vector(100, 2);
#pragma omp parallel for firstprivate(vector)
  for (int i = 0; i < N; i++) a[i] = vector[pick[i]];
#pragma omp parallel for firstprivate(vector)
  for (int i = 0; i < N; i++) vector[pick[i]] = i + 1, a[i] += vector[pick[i]];
  show("vector", vector[5]);
  Started started;
  Counted counted;
  std::complex<double> z = 3;
  started.value = 0;
#pragma omp parallel for private(started, z)
  for (int i = 0; i < N; i++) z = i, a[i] = started.value + int(z.real());
#pragma omp parallel for firstprivate(counted)
  for (int i = 0; i < N; i++) a[i] += counted.value;
  show("constructors", long(z.real()));
  struct { int slot[4]; } slots = {};
#pragma omp parallel for lastprivate(slots)
  for (int i = 0; i < N; i++) slots.slot[pick[i] % 4] = i + 1, a[i] = slots.slot[pick[i] % 4];
  show("struct", slots.slot[3]);

  int j = 0, step = 1 + argc;
#pragma omp parallel for linear(j : 2) schedule(static, 1)
  for (int i = 0; i < N / 2; i++) a[j] = 1;
  j = 1;
#pragma omp parallel for linear(j : step)
  for (int i = 0; i < N / 2; i++) a[j] = 2, j += step;
  show("linear", j);
  int most = 5000, errors = 5, product = 3;
#pragma omp parallel for reduction(max : most) reduction(+ : errors) reduction(+ : product)
  for (int i = 0; i < N; i++)
    if (i == pick[17]) most = i, errors = 1, product *= 2;
  show("reductions", most, 10 * errors + product);
  int bins[4] = {1, 1, 1, 1};
#pragma omp parallel for reduction(+ : bins[:4])
  for (int i = 0; i < N; i++)
    if (i == pick[17]) bins[2] = 5;
  show("array reduction", bins[2]);
}
