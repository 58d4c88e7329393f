// Complex arithmetic, in the spellings of C++ and of C.
// expect: device
// min-kernels: 2
// max-host-fallbacks: 0
#include <complex>
#include <cstdio>
#include <vector>

using Complex = std::complex<double>;
struct Wave { int number; std::complex<float> amplitude; };

int main() {
  const int n = 200;
  std::vector<Complex> x(n), y(n);
  std::vector<Wave> waves(n);
  std::vector<double _Complex> plain(n);
  Complex factor(2, -1), total = 1;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    x[i] = Complex(i % 13, 3 - i % 5);
    y[i] = factor * std::conj(x[i]) + 2.0 - x[i] / Complex(0, 4);
    y[i] *= y[i];
    waves[i] = {i, std::complex<float>(-y[i])};
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double _Complex z = x[i].real();
    __imag__ z = waves[i].amplitude.imag();
    plain[i] = z == 0.0 ? 7 : ~z * z / 2 - 1;
    plain[i] += z;
  }
#pragma looplift
  for (int i = 0; i < n; i++) total += x[i] * y[i];
  double size = 0;
#pragma omp parallel for reduction(+ : size)
  for (int i = 0; i < n; i++) size += std::abs(std::exp(x[i]) / y[i]) + std::norm(x[i]) + std::arg(y[i]);
  std::printf("%g %g %.6e\n", total.real(), total.imag(), size);
  for (int i = 0; i < n; i += 17) std::printf("%g %g\n", __real__ plain[i], __imag__ plain[i]);
}
