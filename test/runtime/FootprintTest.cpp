#include "Harness.h"
#include "region/Footprints.h"

#include <set>

using namespace looplift;

namespace {

constexpr Address base = 1 << 20;

ArrayUse useOf(const std::vector<Dimension> &dimensions) {
  // Nothing here narrows the dimensions.
  const std::span view(const_cast<Dimension *>(dimensions.data()), dimensions.size());
  return {nullptr, base, "array", Reads, 4, view};
}

std::vector<long> elements(const std::vector<Dimension> &dimensions) {
  std::vector<long> all{0};
  for (const Dimension &dimension : dimensions) {
    std::vector<long> extended;
    for (const long element : all)
      for (long subscript = dimension.first; subscript < dimension.end; ++subscript)
        extended.push_back(element + subscript * dimension.stride);
    all = extended;
  }
  return all;
}

} // namespace

TEST(Footprint, neverClaimsTooMuch) {
  for (int seed = 0; seed < 3000; ++seed) {
    test::Random random(seed);
    std::vector<Dimension> dimensions;
    for (long rank = random.between(0, 3); rank > 0; --rank) {
      const long first = random.between(-2, 2);
      dimensions.emplace_back(random.between(-9, 9), first, first + random.between(0, 4));
    }
    const std::vector<long> all = elements(dimensions);
    const std::set<long> distinct(all.begin(), all.end());
    const ArrayUse use = useOf(dimensions);
    CHECK(isEmpty(use) == all.empty());
    if (all.empty()) continue;
    CHECK(hull(use) == Interval{base + 4 * *distinct.begin(), base + 4 * *distinct.rbegin() + 4});
    CHECK(isDense(use) == (hull(use)->size() == 4 * distinct.size()));
    CHECK(!isInjective(dimensions) || distinct.size() == all.size());
  }
}

TEST(Footprint, tellsPitchesApart) {
  CHECK(isInjective({{10, 0, 5}, {1, 0, 10}}));
  CHECK(isInjective({{-12, 0, 5}, {1, 0, 10}}));
  CHECK(!isInjective({{9, 0, 5}, {1, 0, 10}}));
  CHECK(isInjective({Dimension(10), {1, 0, 10}}));
  CHECK(!isInjective({{10, 0, 5}, Dimension(1)}));
}

TEST(Footprint, hasNoHullBeyondMemory) {
  CHECK(!hull(useOf({Dimension(1)})));
  CHECK(!hull(useOf({{1L << 40, 0, 1L << 40}})));
  CHECK(!hull(useOf({{-1, 0, 1L << 30}})));
}
