// A local object's destructor sees the results in its array.
// expect: device
#include <cstdio>
struct Simulation {
  double u[1000] = {};
  void run() {
#pragma omp parallel for
    for (int i = 0; i < 1000; i++) u[i] = i;
  }
  ~Simulation() { std::printf("%g\n", u[5]); }
};
int main() {
  Simulation s;
  s.run();
}
