#include "Products.h"
#include "looplift/detail/half.hpp"

#include <numeric>

using namespace looplift;
using namespace looplift::test;

namespace {

constexpr long pitch = 96;

/// A product into a block of one square matrix.
Product block(long row, long column, long rows, long columns, long terms, long a, long b) {
  Product product{{{rows, terms, 0, pitch}, {columns, 0, 1, 1}, {terms, 1, columns, 0}}};
  product.a = a;
  product.b = b;
  product.c = row * pitch + column;
  return product;
}

template <class In, class Out> Counts check(const std::vector<Product> &products, Random &random) {
  std::vector<In> inputs(2000);
  for (In &input : inputs) input = static_cast<In>(random.between(-3, 3));
  std::vector<Out> outputs(pitch * pitch, 1);
  std::vector<Out> expected = outputs;
  for (const Product &product : products) product.runLoops(inputs.data(), expected.data());
  takeCounts();
  {
    Region region(site);
    const OnDevice in(region, inputs);
    const OnDevice out(region, outputs);
    CHECK(region.start({1}));
    ContractionList<In, Out> list(region);
    for (const Product &product : products)
      product.with<In, Out>(in, out, [&](const auto &contraction) { list.add(contraction); });
    list.run();
    list.run();
  }
  CHECK(outputs == expected);
  return takeCounts();
}

template <class In, class Out> void checkRandomLists(int seeds) {
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    std::vector<Product> products;
    const long unit = random.oneIn(2) ? 8 : 1;
    const auto any = [&](long least, long most) {
      return random.between(least, most) / unit * unit;
    };
    const bool oneShape = random.oneIn(3);
    for (long count = random.between(0, 40); count > 0; --count) {
      const auto side = [&] { return oneShape ? 16 : any(unit - 1, 20); };
      Product product =
          block(any(0, 70), any(0, 70), side(), side(), side(), any(0, 900), any(0, 900));
      if (random.oneIn(4)) product.output = Output::Replace;
      if (random.oneIn(6)) product.alpha = static_cast<double>(random.between(-1, 2));
      if (random.oneIn(15)) product.triangle = {0, static_cast<int>(random.between(1, 2)), 1};
      products.push_back(product);
    }
    check<In, Out>(products, random);
  }
}

} // namespace

TEST(ContractList, actsInOrder) {
  checkRandomLists<double, double>(60);
  checkRandomLists<float, float>(20);
  checkRandomLists<Half, float>(20);
  checkRandomLists<BFloat, float>(10);
  checkRandomLists<int, int>(5);
}

TEST(ContractList, keepsItsScheduleUntilTheListChanges) {
  std::vector<double> inputs(2000, 1);
  std::vector<double> outputs(pitch * pitch);
  const auto uploadsFor = [&](long secondRow) {
    Region region(site);
    const OnDevice in(region, inputs);
    const OnDevice out(region, outputs);
    CHECK(region.start({1}));
    takeCounts();
    ContractionList<double, double> list(region);
    for (const long row : {0L, secondRow})
      block(row, 0, 9, 9, 9, 0, 0).with<double, double>(in, out, [&](const auto &contraction) {
        list.add(contraction);
      });
    list.run();
    return takeCounts().bytesToDevice;
  };
  CHECK(uploadsFor(20) > 0);
  CHECK(uploadsFor(20) == 0);
  CHECK(uploadsFor(40) > 0);
  CHECK(std::accumulate(outputs.begin(), outputs.end(), 0.0) == 6 * 9 * 9 * 9);
}

TEST(ContractList, isFilledAgainOnlyIfItsOriginChanges) {
  std::vector<double> inputs(2000, 1);
  std::vector<double> outputs(pitch * pitch);
  std::vector<long> rows = {0, 20};
  long id = 0;
  const auto recalls = [&](long terms) {
    Region region(site);
    const OnDevice in(region, inputs);
    const OnDevice out(region, outputs);
    CHECK(region.start({1}));
    ContractionList<double, double> list(region);
    const bool recalled = list.recall(id, terms);
    for (std::size_t at = 0; !recalled && at < rows.size(); ++at)
      block(region.load<long>(&rows[at]), 0, 9, 9, terms, 0, 0)
          .with<double, double>(in, out, [&](const auto &contraction) { list.add(contraction); });
    list.run();
    return recalled;
  };
  CHECK(!recalls(9) && recalls(9) && !recalls(10) && recalls(9));
  rows[1] = 40;
  CHECK(!recalls(9) && recalls(9));
  CHECK(std::accumulate(outputs.begin(), outputs.end(), 0.0) == 2 * 9 * 9 * (5 * 9 + 10));
}

TEST(ContractList, makesOneCallForEachWave) {
  Random random(0);
  std::vector<Product> products;
  for (long row = 0; row < 4; ++row)
    for (long column = 0; column < 4; ++column)
      for (long term = 0; term < 3; ++term)
        products.push_back(block(24 * row, 24 * column, 21 + row, 24, 5 + term, row, 7 * column));
  const Counts counts = check<double, double>(products, random);
  CHECK(counts.libraryCalls == 3 && counts.kernels == 2 * 3);
}
