// Names, references and captures name in a kernel what they name in the source.
// expect: device
// flags: -DT=3 -DVector=4 -DSizer=5
#include <algorithm>
#include <cstdio>
#include <vector>
#define number 6
#define assigned 7
enum { N = 1000 };
static double a[N];
struct cell { double mass; };
static cell cell[N];

class Model {
  int level = 1;
  std::vector<std::vector<double>> u{std::vector<double>(N, 10.0), std::vector<double>(N, 3.0)};

public:
  void difference(int level) const {
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[i] = u[level][i] - u[this->level][i] + cell[i].mass;
  }
};

template <class Real> void scale(Real by) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) a[i] *= by;
}

static void brighten(void *pixels, int height, int width) {
  double(*image)[width] = (double(*)[width])pixels;
#pragma omp parallel for
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) image[y][x] += x + 2 * y;
}

static void show(double *last) { std::printf("%g\n", *last); }

int main(int argc, char **) {
  Model().difference(0), scale(T), scale(0.5f), brighten(a, 20, 50);
  std::printf("%g\n", a[55]);
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    double x = i, y = Vector;
    const double &larger = std::max(x, y);
    x += 100;
    a[i] = larger;
  }
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    double x = i, y = Sizer;
    const double &larger = std::max(x, y);
    x = larger + number;
    a[i] += x;
  }
  double k = 1 + argc;
  auto times = [&](double x) { return x * k; };
  for (int k = assigned; k < 8; k++) {
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[i] += times(i) + k;
  }
  double final = 0, low = -1;
  const double &seen = std::max(final, low);
  __attribute__((cleanup(show))) double last = 0;
#pragma looplift
  for (int i = 0; i < N; i++) last = final = a[i] + i, a[i] = last * 2;
  std::printf("%g %g\n", a[50], seen);
}
