// Casts, visits and deletions follow an object's own class, and an iteration may fill a set of its own.
// expect: device
// flags: -fopenmp
// min-kernels: 4
// max-host-fallbacks: 0
#include <cstdio>
#include <map>
#include <memory>
#include <variant>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual int sides() const { return 0; }
};
struct Polygon : Shape {
  explicit Polygon(long *freed = nullptr) : freed(freed) {}
  ~Polygon() override {
    if (freed) *freed += 100;
  }
  int sides() const override { return 5; }
  long *freed;
};
struct Square : Polygon {
  using Polygon::Polygon;
  int sides() const override { return 4; }
  std::vector<int> corners = std::vector<int>(4, 1);
};

int main() {
  const int n = 300;
  std::vector<long> out(n);
  const auto show = [&] {
    unsigned long digest = 0;
    for (long each : out) digest = digest * 31 + each;
    std::printf("%lu\n", digest);
  };
  std::vector<std::unique_ptr<Shape>> shapes;
  for (int i = 0; i < n; i++)
    shapes.emplace_back(i % 4 == 0 ? new Shape : i % 4 == 1 ? new Polygon : i % 4 == 2 ? new Square : nullptr);
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const auto *square = dynamic_cast<const Square *>(shapes[i].get());
    out[i] = (dynamic_cast<Polygon *>(shapes[i].get()) ? 10 : 0) + (square ? square->corners.size() : 0);
  }
  show();
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    std::unique_ptr<Shape> shape(i % 3 == 0 ? new Shape : i % 3 == 1 ? new Polygon(&out[i]) : new Square(&out[i]));
    out[i] = shape->sides();
  }
  show();
  std::vector<std::variant<int, double>> numbers(n, 7);
  for (int i = 0; i < n; i += 3) numbers[i] = i / 4.0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) out[i] = std::visit([](auto x) { return long(x * 4 + sizeof x); }, numbers[i]);
  show();
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    std::map<int, int> counts;
    for (int k = 0; k < 40; k++) counts[i % 2 ? i * k % 53 : k - i * (k % 3)] += k;
    out[i] = counts.rbegin()->first;
    for (const auto &each : counts) out[i] = (out[i] * 3 + each.first + each.second) % 100003;
  }
  show();
}
