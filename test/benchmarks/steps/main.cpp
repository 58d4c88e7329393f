// Usage: PROGRAM LIBRARY SIDE STEPS. Prints the median time of a step in ms over the last half of
// the steps, and samples of the final state.
#include "steps.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>

namespace {

Numbers randomNumbers(int count) {
  std::minstd_rand generator(count);
  Numbers numbers(count);
  std::ranges::generate(numbers, [&] { return static_cast<double>(generator()) * 0x1p-30 - 1; });
  return numbers;
}

Simulation simulationFor(const std::string &library, int side) {
  Numbers square = randomNumbers(side * side);
  if (library == "blas")
    return network(side, std::move(square), randomNumbers(side * networkBatch));
  if (library == "lapack") return newton(side, std::move(square));
  if (library == "fftw") return phases(side, std::move(square));
  return particles(std::move(square));
}

std::chrono::duration<double, std::milli> now() {
  finish();
  return std::chrono::steady_clock::now().time_since_epoch();
}

} // namespace

int main(int count, char **arguments) {
  if (count != 4) return 2;
  const Simulation simulation = simulationFor(arguments[1], std::stoi(arguments[2]));
  constexpr int batches = 10;
  const int steps = std::stoi(arguments[3]) / batches;
  Numbers times;
  for (int batch = 0; batch < batches; ++batch) {
    const auto start = now();
    for (int step = 0; step < steps; ++step) simulation.step();
    if (batch >= batches / 2) times.push_back((now() - start).count() / steps);
  }
  std::ranges::sort(times);
  std::printf("%.4f", times[times.size() / 2]);
  const Numbers state = simulation.state();
  for (std::size_t at = 0; at < state.size(); at += 1 + state.size() / 61)
    std::printf(" %.17g", state[at]);
  std::printf("\n");
}
