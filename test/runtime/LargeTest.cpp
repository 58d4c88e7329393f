// Sizes that the emulated device would take minutes over, in scratch memory.
#include "Harness.h"
#include "looplift/contract.hpp"
#include "looplift/kernels.hpp"

namespace looplift::test {
namespace {

constexpr long columns = 70'001;
constexpr long rows = (1L << 31) / columns + 9;

struct Fill {
  static constexpr const char *name = "fill";
  float *matrix;
  __device__ void operator()(long i, long j) const {
    matrix[i * columns + j] = static_cast<float>(j == i || j == columns - 1);
  }
};

struct Count {
  static constexpr const char *name = "count";
  const float *matrix;
  __device__ void operator()(long flat, long &sum) const { sum += static_cast<long>(matrix[flat]); }
};

struct Scramble {
  static constexpr const char *name = "scramble";
  unsigned *values;
  __device__ void operator()(long i) const {
    values[i] = static_cast<unsigned>(i * i * 2654435761UL >> 9);
  }
};

struct CheckSquare {
  static constexpr const char *name = "check square";
  const unsigned *matrix;
  const unsigned *square;
  long side;
  __device__ void operator()(long i, long j, long &wrong) const {
    unsigned sum = 0;
    for (long k = 0; k < side; ++k) sum += matrix[i * side + k] * matrix[k * side + j];
    wrong += sum != square[i * side + j];
  }
};

struct Mark {
  static constexpr const char *name = "mark";
  char *marks;
  long width;
  __device__ void operator()(long i, long j) const { ++marks[i * width + j]; }
};

struct Clear {
  static constexpr const char *name = "clear";
  char *marks;
  __device__ void operator()(long at) const { marks[at] = 0; }
};

struct CountMarked {
  static constexpr const char *name = "count marked";
  const char *marks;
  __device__ void operator()(long at, long &count) const { count += marks[at] == 1; }
};

struct AddOne {
  static constexpr const char *name = "add one";
  __device__ void operator()(long /*index*/, long &count) const { ++count; }
};

struct CheckCount {
  static constexpr const char *name = "check count";
  Cell<long> wrongAt;
  __device__ void operator()(long index, long count) const {
    if (count != index + 7) wrongAt.set(index);
  }
};

} // namespace

TEST(Large, indexesPast32Bits) {
  Region region(site);
  float *matrix = nullptr;
  float *result = nullptr;
  region.scratch(matrix, rows * columns);
  region.scratch(result, rows);
  CHECK(region.start({1}));
  map(region, Fill{matrix}, grid({{0, rows}, {0, columns}}));
  Scalar<long> sum(region);
  reduce(region, Count{matrix}, grid({{0, rows * columns}}), Into<Sum<long>>{sum.inOut()});
  CHECK(sum.get() == 2 * rows);

  contract<float, float>(region,
                         {result, Output::Replace, 1, matrix, matrix, {{rows * columns, 1, 1, 0}}});
  CHECK(region.fetch(result) == 2 * rows);
  contract<float, float>(region, {result,
                                  Output::Replace,
                                  1,
                                  matrix,
                                  matrix + (rows - 1) * columns,
                                  {{rows, columns, 0, 1}, {columns, 1, 1, 0}}});
  CHECK(region.fetch(result) == 1 && region.fetch(result + rows - 1) == 2);
  CHECK(takeCounts().libraryCalls == 1);
}

TEST(Large, multipliesIntegersInLargeTiles) {
  constexpr long side = 1999;
  Region region(site);
  unsigned *inputs = nullptr;
  unsigned *result = nullptr;
  region.scratch(inputs, side * side);
  region.scratch(result, side * side);
  CHECK(region.start({1}));
  map(region, Scramble{inputs}, grid({{0, side * side}}));
  contract<unsigned, unsigned>(region,
                               {result,
                                Output::Replace,
                                1,
                                inputs,
                                inputs,
                                {{side, side, 0, side}, {side, 0, 1, 1}, {side, 1, side, 0}}});
  Scalar<long> wrong(region);
  reduce(region, CheckSquare{inputs, result, side}, grid({{0, side}, {0, side}}),
         Into<Sum<long>>{wrong.inOut()});
  CHECK(wrong.get() == 0);
}

TEST(Large, mapsVeryLongAxes) {
  constexpr long length = (1L << 31) + 3;
  for (const long width : {2L, length}) {
    Region region(site);
    char *marks = nullptr;
    region.scratch(marks, 2 * length);
    CHECK(region.start({1}));
    map(region, Clear{marks}, grid({{0, 2 * length}}));
    map(region, Mark{marks, width}, grid({{0, 2 * length / width}, {0, width}}));
    Scalar<long> count(region);
    reduce(region, CountMarked{marks}, grid({{0, 2 * length}}), Into<Sum<long>>{count.inOut()});
    CHECK(count.get() == 2 * length);
  }
}

TEST(Large, scansInSeveralLaunches) {
  constexpr long length = 600'000'001;
  Region region(site);
  CHECK(region.start({1}));
  Scalar<long> wrongAt(region);
  Scalar<long> count(region, 7);
  const CheckCount check{wrongAt.inOut()};
  // Stores the -1 that means no fault.
  scan(region, AddOne{}, check, grid({{-1, 0}}), Into<Sum<long>>{Scalar<long>(region).inOut()});
  takeCounts();
  scan(region, AddOne{}, check, grid({{0, length}}), Into<Sum<long>>{count.inOut()});
  CHECK(takeCounts().kernels > 2 && count.get() == length + 7 && wrongAt.get() == -1);
}

} // namespace looplift::test
