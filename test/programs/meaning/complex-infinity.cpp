// Complex products, quotients, exponentials and moduli give the host's infinities, NaNs and zeros,
// and overflow no sooner, for all pairs of special values.
// expect: device
// flags: -ffp-contract=off
// min-kernels: 2
// max-host-fallbacks: 0
#include <cmath>
#include <complex>
#include <cstdio>
#include <limits>
#include <vector>

template <class T> static void show(T value) {
  if (std::isnan(value))
    std::printf(" nan");
  else
    std::printf(" %.3g", double(value));
}

template <class T> static void check(T large, T nearOverflow) {
  using Z = std::complex<T>;
  const T infinity = std::numeric_limits<T>::infinity();
  const T parts[] = {0, -T(0), 1, -4, large, -1 / large, nearOverflow, infinity, -infinity, NAN};
  std::vector<Z> values;
  for (const T real : parts)
    for (const T imaginary : parts) values.emplace_back(real, imaginary);
  const int n = values.size();
  std::vector<Z> results(4 * n * n);
  const Z *z = values.data();
  Z *out = results.data();
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Z *own = out + 4 * (i * n + j);
      own[0] = z[i] * z[j];
      own[1] = z[i] / z[j];
      own[2] = j == 0 ? std::exp(z[i]) : z[i].real() / z[j];
      own[3] = std::abs(z[i]);
    }
  for (int at = 0; at < 4 * n * n; at++) {
    const Z x = z[at / 4 / n], y = z[at / 4 % n];
    std::printf("%d of (%g, %g), (%g, %g):", at % 4, x.real(), x.imag(), y.real(), y.imag());
    show(out[at].real());
    show(out[at].imag());
    std::printf("\n");
  }
}

int main() {
  check<double>(0x1p600, 710);
  check<float>(0x1p70F, 89);
}
