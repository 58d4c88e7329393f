// Sizes past 32 bits, in scratch memory. The emulated device would take minutes over them.
#include "Harness.h"
#include "looplift/contract.hpp"
#include "looplift/kernels.hpp"

using namespace looplift;
using namespace looplift::test;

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
  CHECK(takeCounts().libraryCalls == 2);
}
