// Constructors and destructors run as often as on the host, and in the same order.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <numeric>
#include <vector>

struct Logged {
  unsigned long &log;
  int id;
  Logged(unsigned long &log, int id) : log(log), id(id) { log = log * 7 + id; }
  Logged(const Logged &other) : Logged(other.log, other.id + 1) {}
  ~Logged() { log = log * 11 + id; }
};
struct Pair : Logged {
  Logged parts[2];
  Pair(unsigned long &log, int id) : Logged(log, id), parts{{log, id + 1}, {log, id + 2}} {}
};
static Logged make(unsigned long &log, int id) { return id % 2 ? Logged(log, id) : Logged(log, 2 * id); }
static int use(Logged copy) { return copy.id; }

/// It points into itself, so a copy of its bytes would not do.
struct Cursor {
  int items[4] = {1, 2, 3, 4};
  int *at;
  explicit Cursor(int first) : at(items + first) {}
  Cursor(const Cursor &other) : at(items + (other.at - other.items)) {}
};
static Cursor cursorAt(int first) { return Cursor(first); }

static int leaveEarly(unsigned long &log, int i) {
  Pair outer(log, 3);
  for (int k = 0; k < 4; k++) {
    Logged inner(log, k);
    if (k == i % 5) continue;
    if (k == i % 7) break;
    if (k == i % 3 + 1) return use(inner);
  }
  const Logged &kept = make(log, i % 4);
  return kept.id + (i % 2 && make(log, 5).id == 5);
}

struct Shape {
  virtual ~Shape() = default;
  virtual long area() const { return 1; }
  long twice() const { return 2 * area(); }
};
struct Square : Shape {
  long side;
  explicit Square(long side) : side(side) {}
  long area() const override { return side * side; }
};
struct Tile : Square {
  using Square::side;
  explicit Tile(long side) : Square(side) {}
  long area() const override { return Square::area() - 1; }
};
struct Framed : Shape {
  const Shape *inner;
  explicit Framed(const Shape *inner) : inner(inner) {}
  long area() const override { return inner->area() + 4; }
};

static long add(long a, long b) { return a + b; }
static long times(long a, long b) { return a * b % 1009; }

int main() {
  const int n = 210;
  std::vector<unsigned long> logs(n);
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const int result = leaveEarly(logs[i], i);
    Cursor cursor = cursorAt(i % 4);
    cursor.items[i % 4] += result;
    logs[i] += *cursor.at;
  }

  std::vector<std::unique_ptr<Shape>> shapes;
  for (int i = 0; i < n; i++)
    shapes.emplace_back(i % 4 == 0 ? new Shape : i % 4 == 1 ? (Shape *)new Square(i) : i % 4 == 2 ? (Shape *)new Tile(i) : new Framed(shapes[i - 1 - i % 3].get()));
  long (*const steps[])(long, long) = {add, times};
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    const Tile own(i % 9);
    const Shape &picked = i % 5 == 0 ? static_cast<const Shape &>(own) : *shapes[i];
    logs[i] += steps[i % 2](picked.twice(), i);
  }

#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    std::vector<int> values;
    for (int k = 0; k < 3 + i % 40; k++) values.push_back((k * 37 + i) % 23);
    int calls = 0;
    std::sort(values.begin(), values.end(), [&calls, i](int a, int b) { return ++calls, (a ^ i) < (b ^ i); });
    values.erase(std::unique(values.begin(), values.end()), values.end());
    const std::unique_ptr<long[]> sums(new long[values.size()]());
    std::partial_sum(values.begin(), values.end(), sums.get());
    std::array<int, 3> ends = {};
    std::copy_n(values.rbegin(), std::min<int>(3, values.size()), ends.begin());
    auto next = [count = i]() mutable { return count++; };
    auto fork = next;
    next();
    logs[i] += sums[values.size() / 2] + ends[1] + calls + next() * fork();
  }
  std::printf("%lu\n", std::accumulate(logs.begin(), logs.end(), 0UL, [](auto a, auto b) { return a * 31 + b; }));
}
