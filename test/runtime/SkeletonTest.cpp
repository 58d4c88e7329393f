#include "Harness.h"
#include "looplift/kernels.hpp"

#include <algorithm>

namespace looplift::test {
namespace {

/// Either side of a warp, a block, a tile and a card's worth of blocks.
constexpr long lengths[] = {0, 1, 31, 33, 256, 1023, 1025, 70'001, 4'500'007};

struct Visit {
  static constexpr const char *name = "visit";
  int *visits;
  long rows;
  long columns;
  __device__ void operator()(long i, long j, long k) const {
    visits[((i + 2) * rows + j - 5) * columns + k + 37] += 1;
  }
};

/// Each block reads what a distant one wrote in the kernel before.
struct Reflect {
  static constexpr const char *name = "reflect";
  long *to;
  const long *from;
  long mirror;
  __device__ void operator()(long i) const { to[i] = from[mirror - i] + 1; }
};

template <class Operation> struct Fold {
  static constexpr const char *name = "fold";
  using T = typename Operation::Value;
  const T *values;
  __device__ void operator()(long i, T &partial) const {
    partial = Operation::combine(partial, values[i]);
  }
};

template <class Operation, class T = typename Operation::Value>
T foldOnDevice(std::vector<T> &values, T initial) {
  Region region(site);
  const OnDevice device(region, values);
  CHECK(region.start({1}));
  Scalar<T> result(region, initial);
  reduce(region, Fold<Operation>{device}, grid({{0, values.size()}}),
         Into<Operation>{result.inOut()});
  return result.get();
}

/// `step` is the operator as the user's loop would spell it.
template <class Operation, class Draw, class Step> void checkReduction(Draw draw, Step step) {
  using T = typename Operation::Value;
  for (const long length : {0L, 1L, 33L, 1025L, 70'001L}) {
    Random random(length);
    const auto initial = static_cast<T>(draw(random));
    T expected = initial;
    std::vector<T> values;
    while (std::ssize(values) < length) {
      values.push_back(static_cast<T>(draw(random)));
      expected = static_cast<T>(step(expected, values.back()));
    }
    CHECK(foldOnDevice<Operation>(values, initial) == expected);
  }
}

struct Search {
  static constexpr const char *name = "search";
  const int *keys;
  __device__ void operator()(long i, ArgMin<long, int>::Value &least, long &sum,
                             ArgMax<long, int>::Value &greatest) const {
    least.update(keys[i], i, i);
    sum += keys[i];
    greatest.update(keys[i], i, i);
  }
};

struct StorePrefix {
  static constexpr const char *name = "store prefix";
  long *values;
  __device__ void operator()(long i, long prefix) const { values[i] = prefix; }
};

struct Double {
  static constexpr const char *name = "double";
  Cell<long> from;
  Cell<long> to;
  __device__ void operator()() const { to.set(2 * from.get()); }
};

template <class T> struct CountVisits {
  static constexpr const char *name = "histogram";
  T *bins;
  __device__ void operator()(long i) const {
    looplift::atomicAdd(bins[i % 7], 1);
    atomicUpdate(bins[7], [&](T old) { return max(old, static_cast<T>(i % 100)); });
  }
};

template <class T> void checkAtomics() {
  std::vector<T> bins(8);
  {
    Region region(site);
    const OnDevice device(region, bins);
    CHECK(region.start({1}));
    map(region, CountVisits<T>{device}, grid({{0, 700}}));
  }
  CHECK(std::count(bins.begin(), bins.end(), 100) == 7 && bins[7] == 99);
}

} // namespace

TEST(Skeleton, mapVisitsEachPointOnce) {
  const long shapes[][3] = {{1, 1, 1},       {3, 0, 4},    {5, 7, 3},       {2, 300, 1},
                            {70'000, 1, 2},  {3, 5, 999},  {1, 70'000, 40}, {9, 701, 803},
                            {130, 131, 257}, {1, 1, 5000}, {1, 3, 129},     {300, 600, 100}};
  for (const auto &[planes, rows, columns] : shapes) {
    std::vector<int> visits(planes * rows * columns + 100);
    {
      Region region(site);
      const OnDevice device(region, visits);
      CHECK(region.start({1}));
      map(region, Visit{device, rows, columns},
          grid({{-2, planes - 2}, {5, rows + 5}, {-37, columns - 37}}));
    }
    for (long i = 0; i < std::ssize(visits); ++i) CHECK(visits[i] == (i < planes * rows * columns));
  }
}

TEST(Skeleton, ordersDependentKernels) {
  for (const long length : lengths) {
    const int steps = length < 100'000 ? 100 : 2;
    std::vector<long> even(length + 9);
    std::vector<long> odd(length + 9);
    {
      Region region(site);
      const OnDevice first(region, even);
      const OnDevice second(region, odd);
      CHECK(region.start({1}));
      for (int step = 0; step < steps; ++step) {
        map(region, Reflect{second, first, length + 9}, grid({{5, length + 5}}));
        map(region, Reflect{first, second, length + 9}, grid({{5, length + 5}}));
      }
    }
    for (long i = 0; i < length + 9; ++i)
      CHECK(even[i] == (5 <= i && i < length + 5 ? 2 * steps : 0));
  }
}

TEST(Skeleton, reducesWithEveryOperator) {
  const auto any = [](Random &random) { return random.bits(); };
  const auto small = [](Random &random) { return random.between(-1000, 1000); };
  const auto orNaN = [&](Random &random) {
    return random.oneIn(3) ? NAN : static_cast<double>(small(random));
  };
  const auto rareBit = [](Random &random) {
    return random.oneIn(5000) ? 1UL << random.between(0, 31) : 0;
  };
  checkReduction<Sum<double>>(small, [](double a, double b) { return a + b; });
  checkReduction<Sum<short>>(any, [](short a, short b) { return a + b; });
  checkReduction<Product<unsigned>>([](Random &random) { return random.bits() | 1; },
                                    [](unsigned a, unsigned b) { return a * b; });
  checkReduction<Min<long>>(any, [](long a, long b) { return b < a ? b : a; });
  checkReduction<Max<float>>([&](Random &random) { return small(random) - 5000; },
                             [](float a, float b) { return b > a ? b : a; });
  checkReduction<BitAnd<unsigned long>>([&](Random &random) { return ~rareBit(random); },
                                        [](unsigned long a, unsigned long b) { return a & b; });
  checkReduction<BitOr<int>>(rareBit, [](int a, int b) { return a | b; });
  checkReduction<BitXor<char>>(any, [](char a, char b) { return a ^ b; });
  checkReduction<And<int>>([&](Random &random) { return rareBit(random) == 0; },
                           [](int a, int b) { return a != 0 && b != 0; });
  checkReduction<Or<int>>([&](Random &random) { return rareBit(random) != 0; },
                          [](int a, int b) { return a != 0 || b != 0; });

  Random random(1);
  std::vector<double> values(5000);
  for (double &value : values) value = orNaN(random);
  values[17] = -2000;
  values[4000] = 2000;
  CHECK(foldOnDevice<FMin<double>>(values, double{NAN}) == -2000);
  CHECK(foldOnDevice<FMax<double>>(values, double{NAN}) == 2000);
}

TEST(Skeleton, repeatsTheBitsOfASum) {
  Random random(2);
  std::vector<double> values(1'000'003);
  long double exact = 0;
  for (double &value : values) exact += value = 1.0 / static_cast<double>(random.between(1, 999));
  const double first = foldOnDevice<Sum<double>>(values, 0.0);
  CHECK(fabsl(first - exact) < 1e-11 * exact);
  for (int repeat = 0; repeat < 3; ++repeat) CHECK(foldOnDevice<Sum<double>>(values, 0.0) == first);
}

TEST(Skeleton, findsTheFirstExtremesInOnePass) {
  for (const long length : lengths) {
    Random random(length);
    std::vector<int> keys(length);
    long expectedSum = 0;
    for (int &key : keys) expectedSum += key = static_cast<int>(random.between(-50, 50));
    Region region(site);
    const OnDevice device(region, keys);
    CHECK(region.start({1}));
    Scalar<long> least(region);
    Scalar<long> sum(region);
    Scalar<long> greatest(region);
    reduce(region, Search{device}, grid({{0, length}}), Into<ArgMin<long, int>>{least.inOut()},
           Into<Sum<long>>{sum.inOut()}, Into<ArgMax<long, int>>{greatest.inOut()});
    CHECK(least.get() == std::min_element(keys.begin(), keys.end()) - keys.begin());
    CHECK(greatest.get() == std::max_element(keys.begin(), keys.end()) - keys.begin());
    CHECK(sum.get() == expectedSum && takeCounts().kernels == 1);
  }
}

TEST(Skeleton, scansInPlace) {
  for (const long length : lengths) {
    Random random(length);
    std::vector<long> values(length + 3);
    for (long &value : values) value = random.between(-9, 9);
    std::vector<long> expected = values;
    long running = 100;
    for (long i = 3; i < length + 3; ++i) expected[i] = running, running += values[i];
    {
      Region region(site);
      const OnDevice device(region, values);
      CHECK(region.start({1}));
      Scalar<long> total(region, 100);
      scan(region, Fold<Sum<long>>{device}, StorePrefix{device}, grid({{3, length + 3}}),
           Into<Sum<long>>{total.inOut()});
      CHECK(total.get() == running);
    }
    CHECK(values == expected);
  }
}

TEST(Skeleton, keepsScalarsOnTheDevice) {
  Region region(site);
  CHECK(region.start({1}));
  Scalar<long> value(region, 1);
  for (int step = 0; step < 20; ++step) {
    Scalar<long> twice(region);
    serial(region, Double{value.in(), twice.inOut()});
    serial(region, Double{twice.in(), value.inOut()});
  }
  CHECK(takeCounts().bytesToHost == 0 && value.get() == 1L << 40);
  // More than there are slots.
  for (long step = 0; step < 10'000; ++step) CHECK(Scalar<long>(region, step).get() == step);
}

TEST(Skeleton, updatesEveryTypeAtomically) {
  checkAtomics<char>();
  checkAtomics<unsigned short>();
  checkAtomics<int>();
  checkAtomics<long>();
  checkAtomics<float>();
  checkAtomics<double>();
}

} // namespace looplift::test
