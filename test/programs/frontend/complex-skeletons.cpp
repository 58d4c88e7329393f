// Complex numbers stay whole in every kind of kernel.
// expect: device
// max-host-fallbacks: 0
#include <complex>
#include <cstdio>
#include <vector>

template <class Z> void show(const char *name, const std::vector<Z> &values) {
  long hash = 0;
  for (const Z &z : values) hash = (hash * 31 + long(z.real()) * 7 + long(z.imag())) % 1000003;
  std::printf("%s %ld\n", name, hash);
}

template <class T> void run(int n) {
  using Z = std::complex<T>;
  std::vector<Z> a(n * n), c(n * n), x(n), y(n);
  std::vector<T> weights(n * n);
  std::vector<int> row(n * n), column(n * n), start(n + 1);
  for (int e = 0; e < n * n; e++) {
    a[e] = Z(e % 5 - 2, e % 3 - 1), weights[e] = e % 4 - 1;
    row[e] = e / n, column[e] = e * 7 % n;
  }
  for (int i = 0; i < n; i++) x[i] = Z(i % 3, 1 - i % 2), start[i + 1] = (i + 1) * n - i % 3;

#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
  show("rows", y);
#pragma looplift
  for (int i = 0; i < n; i++) {
    Z sum = 0;
    for (int e = start[i]; e < start[i + 1]; e++) sum += a[e] * x[column[e]];
    y[i] = sum;
  }
  show("sparse", y);
#pragma looplift
  for (int e = 0; e < n * n; e++) y[row[e]] -= a[e] * x[column[e]];
  show("scattered", y);
#pragma looplift
  for (int e = 0; e < n * n; e++) y[column[e]] += a[e] + T(1);
  show("bins", y);
  Z running = 1;
#pragma looplift
  for (int e = 0; e < n * n; e++) c[e] = running += a[e];
  show("scan", c);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) c[j * n + i] = std::conj(a[i * n + j]);
  show("transpose", c);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += std::conj(a[i * n + k]) * std::conj(a[k * n + j]);
  show("tiles", c);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += weights[i * n + k] * a[k * n + j];
  show("real times complex", c);
#pragma looplift
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Z sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * std::conj(a[j * n + k]);
      c[i * n + j] = T(2) * sum - c[i * n + j];
    }
  show("gram", c);
#pragma omp parallel for
  for (int i = 0; i < n; i++) y[i].imag(x[i].real());
  show("part", y);
}

// Two iterations write the parts of one element, so neither may write both.
void parts(int n, double _Complex *z) {
#pragma omp parallel for
  for (int i = 0; i < 2 * n; i++) {
#pragma omp atomic
    __imag__ z[i % n] += i;
  }
  double _Complex product = 1;
#pragma omp parallel for reduction(* : product)
  for (int i = 0; i < 6; i++) product *= z[i] + 1.0;
  std::printf("%g %g\n", __real__ product, __imag__ product);
}

int main() {
  run<double>(40);
  run<float>(36);
  std::vector<double _Complex> z(50);
  parts(50, z.data());
}
