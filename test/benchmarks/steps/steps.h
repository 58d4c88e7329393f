// Time steps that mix loops with the calls of one library. Each of with_calls.cpp and by_hand.cu
// defines them all.
#pragma once

#include <functional>
#include <vector>

using Numbers = std::vector<double>;

struct Simulation {
  std::function<void()> step;
  /// Brings the state to the host.
  std::function<Numbers()> state;
};

/// Returns once the device is idle.
void finish();

/// BLAS: a recurrent network of `n` cells runs `networkBatch` signals, and learns.
Simulation network(int n, Numbers weights, Numbers signals);
constexpr int networkBatch = 64;

/// LAPACK: Newton's method on A u + u³ = 1, and then an implicit smoothing of u.
Simulation newton(int n, Numbers coupling);

/// FFTW: the Allen-Cahn equation on a periodic square, with implicit diffusion.
Simulation phases(int n, Numbers field);

/// Standard algorithms: particles on a line, each drawn to the mean of those to its left.
Simulation particles(Numbers places);
