// The steps as a CPU program has them, for looplift to translate.
#include "steps.h"

#include <cblas.h>
#include <fftw3.h>
#include <lapacke.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <execution>
#include <memory>
#include <numeric>

namespace {

struct Network {
  int n;
  Numbers weights, signals, inputs = signals, ones = Numbers(networkBatch, 1), mean = Numbers(n);

  void step() {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, networkBatch, n, 1.0 / n,
                weights.data(), n, signals.data(), n, 0, inputs.data(), n);
#pragma omp parallel for
    for (int i = 0; i < n * networkBatch; i++) signals[i] = std::tanh(inputs[i] + signals[i] / 2);
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, networkBatch, 1, signals.data(), n, ones.data(), 1,
                0, mean.data(), 1);
    cblas_dscal(n, 1 / cblas_dnrm2(n, mean.data(), 1), mean.data(), 1);
    cblas_dger(CblasColMajor, n, n, 8, mean.data(), 1, mean.data(), 1, weights.data(), n);
  }
  Numbers state() const { return mean; }
};

struct Newton {
  int n;
  Numbers coupling, matrix = coupling, u = Numbers(n), change = u;
  std::vector<int> pivots = std::vector<int>(n);

  void step() {
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1.0 / n, coupling.data(), n, u.data(), 1, 0,
                change.data(), 1);
#pragma omp parallel for
    for (int i = 0; i < n; i++) change[i] = 1 - change[i] - u[i] - u[i] * u[i] * u[i];
#pragma omp parallel for
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        matrix[j * n + i] = coupling[j * n + i] / n + (i == j ? 1 + 3 * u[i] * u[i] : 0);
    if (LAPACKE_dgesv(LAPACK_COL_MAJOR, n, 1, matrix.data(), n, pivots.data(), change.data(), n))
      std::abort();
    cblas_daxpy(n, 1, change.data(), 1, u.data(), 1);
#pragma omp parallel for
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++) matrix[j * n + i] = i == j ? 1.5 : 0.1 / ((i - j) * (i - j));
    if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, 1, matrix.data(), n, u.data(), n)) std::abort();
  }
  Numbers state() const { return u; }
};

struct Phases {
  int n;
  Numbers field;
  fftw_complex *modes = fftw_alloc_complex(n * (n / 2 + 1));
  fftw_plan forward = fftw_plan_dft_r2c_2d(n, n, field.data(), modes, FFTW_ESTIMATE);
  fftw_plan back = fftw_plan_dft_c2r_2d(n, n, modes, field.data(), FFTW_ESTIMATE);

  void step() {
    const int half = n / 2 + 1;
#pragma omp parallel for
    for (int i = 0; i < n * n; i++) field[i] += 0.01 * field[i] * (1 - field[i] * field[i]);
    fftw_execute(forward);
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < half; j++) {
        const double k = std::min(i, n - i);
        const double factor = 1 / (n * n * (1 + (k * k + j * j) / (n * n)));
        modes[i * half + j][0] *= factor;
        modes[i * half + j][1] *= factor;
      }
    fftw_execute(back);
  }
  Numbers state() const { return field; }
};

struct Particles {
  Numbers places, sums = places;

  void step() {
    using std::execution::par_unseq;
    const long n = static_cast<long>(places.size());
    std::sort(par_unseq, places.begin(), places.end());
    std::inclusive_scan(par_unseq, places.begin(), places.end(), sums.begin());
#pragma omp parallel for
    for (long i = 0; i < n; i++) places[i] = 0.1 * sums[i] / (i + 1) - places[i];
    const double squares =
        std::transform_reduce(par_unseq, places.begin(), places.end(), places.begin(), 0.0);
    const double scale = std::sqrt(n / squares);
    std::transform(par_unseq, places.begin(), places.end(), places.begin(),
                   [scale](double place) { return place * scale; });
  }
  Numbers state() const { return places; }
};

template <class Model> Simulation simulate(Model model) {
  const auto shared = std::make_shared<Model>(std::move(model));
  return {[shared] { shared->step(); }, [shared] { return shared->state(); }};
}

} // namespace

// In translated code, reading the clock waits for the device.
void finish() {}

Simulation network(int n, Numbers weights, Numbers signals) {
  return simulate(Network{n, std::move(weights), std::move(signals)});
}
Simulation newton(int n, Numbers coupling) { return simulate(Newton{n, std::move(coupling)}); }
Simulation phases(int n, Numbers field) { return simulate(Phases{n, std::move(field)}); }
Simulation particles(Numbers places) { return simulate(Particles{std::move(places)}); }
