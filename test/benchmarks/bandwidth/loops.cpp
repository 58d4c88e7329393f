// Memory-bound loops as people write them. Prints a name, a time, the fewest bytes and a checksum.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>

constexpr long count = 1L << 27;
static int runs = 5;

template <class T> struct Loops {
  T *a = static_cast<T *>(std::malloc(count * sizeof(T)));
  T *b = static_cast<T *>(std::malloc(count * sizeof(T)));
  T *c = static_cast<T *>(std::malloc(count * sizeof(T)));

  ~Loops() { std::free(a), std::free(b), std::free(c); }

  // Sums of these values stay small, and so are exact in any order.
  void reset() {
#pragma omp parallel for
    for (long i = 0; i < count; i++) a[i] = i % 3 - 1, b[i] = i % 5 - 2, c[i] = 0;
  }
  double checksum() {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < count; i++) sum += std::abs(c[i]) * (1 + i % 7);
    return sum;
  }

  void map(long n) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) c[i] = a[i] + 2 * b[i];
  }
  void threeMaps(long n) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) c[i] = a[i] + 2 * b[i];
#pragma omp parallel for
    for (long i = 0; i < n; i++) c[i] = c[i] * c[i];
#pragma omp parallel for
    for (long i = 0; i < n; i++) c[i] -= a[i];
  }
  void reductions(long n) {
    T sum = 0, least = 9, most = -9;
#pragma omp parallel for reduction(+ : sum) reduction(min : least) reduction(max : most)
    for (long i = 0; i < n; i++)
      sum += b[i], least = std::min(least, b[i]), most = std::max(most, b[i]);
    c[0] = sum + most * least;
  }
  void rowSums(long rows, long columns) {
#pragma omp parallel for
    for (long i = 0; i < rows; i++) {
      T sum = 0;
      for (long j = 0; j < columns; j++) sum += a[i * columns + j];
      c[i] = sum;
    }
  }
  void columnSums(long rows, long columns) {
#pragma omp parallel for
    for (long j = 0; j < columns; j++) {
      T sum = 0;
      for (long i = 0; i < rows; i++) sum += a[i * columns + j];
      c[j] = sum;
    }
  }
  void transpose(long rows, long columns) {
#pragma omp parallel for
    for (long i = 0; i < rows; i++)
      for (long j = 0; j < columns; j++) c[j * rows + i] = a[i * columns + j];
  }
  void stencil2(long rows, long n) {
#pragma omp parallel for
    for (long i = 1; i < rows - 1; i++)
      for (long j = 1; j < n - 1; j++)
        c[i * n + j] =
            b[(i - 1) * n + j] + b[(i + 1) * n + j] + b[i * n + j - 1] + b[i * n + j + 1];
  }
  void stencil3(long n) {
#pragma omp parallel for
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        for (long k = 1; k < n - 1; k++) {
          const long at = (i * n + j) * n + k;
          c[at] = b[at - n * n] + b[at + n * n] + b[at - n] + b[at + n] + b[at - 1] + b[at + 1];
        }
  }
  void softmax(long rows, long n) {
#pragma omp parallel for
    for (long i = 0; i < rows; i++) {
      T most = b[i * n], sum = 0;
      for (long j = 0; j < n; j++) most = std::max(most, b[i * n + j]);
      for (long j = 0; j < n; j++) sum += std::exp(b[i * n + j] - most);
      for (long j = 0; j < n; j++) c[i * n + j] = std::exp(b[i * n + j] - most) / sum;
    }
  }
  void scan(long n) {
    T sum = 0;
#pragma looplift
    for (long i = 0; i < n; i++) c[i] = sum += b[i];
  }

  template <class Work> void time(const char *name, double passes, Work work) {
    using Clock = std::chrono::steady_clock;
    reset();
    double best = 1e9;
    for (int run = 0; run < runs; run++) {
      const auto start = Clock::now();
      work();
      best =
          std::min(best, std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    }
    const double sum = checksum();
    std::printf("%s %s|%.3f|%.0f|%.9g\n", sizeof(T) == 4 ? "float" : "double", name, best,
                passes * count * sizeof(T), sum);
  }

  void timeAll() {
    time("map", 3, [&] { map(count); });
    time("three maps", 3, [&] { threeMaps(count); });
    time("three reductions", 1, [&] { reductions(count); });
    time("row sums, square", 1, [&] { rowSums(8192, 16384); });
    time("row sums, 16 rows", 1, [&] { rowSums(16, count / 16); });
    time("row sums, 16 wide", 17.0 / 16, [&] { rowSums(count / 16, 16); });
    time("column sums, square", 1, [&] { columnSums(8192, 16384); });
    time("column sums, 16 rows", 17.0 / 16, [&] { columnSums(16, count / 16); });
    time("column sums, 16 wide", 1, [&] { columnSums(count / 16, 16); });
    time("transpose", 2, [&] { transpose(8192, 16384); });
    time("2D stencil", 2, [&] { stencil2(8192, 16384); });
    time("3D stencil", 2, [&] { stencil3(512); });
    time("row softmax", 2, [&] { softmax(32768, 4096); });
    time("scan", 2, [&] { scan(count); });
  }
};

int main(int argc, char **) {
  if (argc > 1) runs = 1;
  Loops<float>().timeAll();
  Loops<double>().timeAll();
}
