// A critical section writes members of the object whose pointers the loop follows.
// expect: device
// flags: -fopenmp
// max-host-fallbacks: 0
#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

struct Solver {
  const int *before;
  int least = 1 << 30;
  char reason[24] = "none";
  int *after;

  void step(int n) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      char text[24];
      after[i] = before[i] * 7919 % 1009 + 3;
      std::snprintf(text, sizeof text, "cell %d", i);
#pragma omp critical
      if (after[i] < least) {
        least = after[i];
        std::strncpy(reason, text, sizeof reason);
      }
    }
  }
};

int main() {
  std::vector<int> before(500), after(500);
  for (int i = 0; i < 500; i++) before[i] = i + 800;
  const auto solver = std::make_unique<Solver>();
  solver->before = before.data();
  solver->after = after.data();
  solver->step(500);
  std::printf("%d in %s\n", solver->least, solver->reason);
}
