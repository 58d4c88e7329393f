// Compares contract with plain loops. Values are small whole numbers, so no sum is rounded.
#include "Products.h"
#include "looplift/detail/half.hpp"

#include <algorithm>
#include <cstring>

using namespace looplift;
using namespace looplift::test;

namespace {

/// One allocation holds the output, then the two inputs, each in a zone of this size.
constexpr long zoneBytes = 1 << 19;
constexpr long zoneElements = zoneBytes / sizeof(double);

template <class T> T draw(Random &random, bool special) {
  if constexpr (std::is_integral_v<T>) return static_cast<T>(random.bits());
  if (special && random.oneIn(100)) return static_cast<T>(random.oneIn(2) ? NAN : INFINITY);
  return static_cast<T>(random.between(-3, 3));
}

/// The product's offsets count from the start of the allocation.
template <class In, class Out> Counts check(const Product &product, Random &random) {
  // All ones is a NaN, which spoils any sum that takes in an element it should not.
  std::vector<unsigned char> memory(3 * zoneBytes, 0xff);
  auto *in = reinterpret_cast<In *>(memory.data());
  auto *out = reinterpret_cast<Out *>(memory.data());
  const bool special = random.oneIn(3);
  if (product.output == Output::Add)
    product.eachPoint(true, [&](long, long, long c) { out[c] = draw<Out>(random, false); });
  std::vector<bool> drawn(3 * zoneBytes / sizeof(In));
  product.eachPoint(false, [&](long a, long b, long) {
    for (const long at : {a, b})
      if (!drawn[at]) in[at] = draw<In>(random, special), drawn[at] = true;
  });
  std::vector<unsigned char> expected = memory;
  auto *wanted = reinterpret_cast<Out *>(expected.data());
  product.runLoops(in, wanted);

  takeCounts();
  {
    Region region(site);
    const OnDevice device(region, memory);
    CHECK(region.start({1}));
    unsigned char *first = device;
    product.with(reinterpret_cast<In *>(first), reinterpret_cast<Out *>(first),
                 [&](const auto &contraction) { contract(region, contraction); });
  }
  product.eachPoint(true, [&](long, long, long c) {
    CHECK(out[c] == wanted[c] || (std::isnan(out[c]) && std::isnan(wanted[c])));
    out[c] = wanted[c];
  });
  CHECK(std::memcmp(memory.data(), expected.data(), memory.size()) == 0);
  return takeCounts();
}

/// Gives the indices that have a stride in one array a random order, padding and direction.
/// Returns the offset of the first element, or -1 if the array does not fit in a zone.
long layOut(Product &product, long Index::*stride, Random &random, bool wild) {
  std::vector<Index *> order;
  for (Index &index : product.indices)
    if (index.*stride != 0) order.push_back(&index);
  random.shuffle(order);
  long step = wild && random.oneIn(4) ? 2 : 1;
  long first = random.between(0, 3);
  long size = first + 1;
  for (Index *index : order) {
    const long count = std::max(index->count, 1L);
    const bool tooShort = wild && stride != &Index::c && random.oneIn(5);
    const long length = tooShort ? random.between(0, step) : step;
    const bool backwards = wild && random.oneIn(4);
    index->*stride = backwards ? -length : length;
    first += backwards ? length * (count - 1) : 0;
    size += length * (count - 1);
    step = step * count + (random.oneIn(4) ? random.between(1, 3) : 0);
  }
  return size <= zoneElements ? first : -1;
}

std::vector<Index> randomIndices(Random &random) {
  const Index row{0, 1, 0, 1};
  const Index column{0, 0, 1, 1};
  const Index summed{0, 1, 1, 0};
  const Index kinds[] = {row, column, summed, {0, 1, 1, 1}, {0, 0, 0, 1}, {0, 1, 0, 0}};
  std::vector<Index> indices;
  for (const Index &usual : {row, column, summed})
    if (!random.oneIn(6)) indices.push_back(usual);
  for (long more = random.oneIn(2) ? 0 : random.between(1, 3); more > 0; --more)
    indices.push_back(kinds[random.between(0, random.oneIn(4) ? 5 : 3)]);
  random.shuffle(indices);
  const long side = random.between(2, random.oneIn(3) ? 150 : 20);
  long room = 600'000;
  for (Index &index : indices) {
    index.count = std::min(random.oneIn(2) ? side : random.between(1, 2 * side), room);
    room /= index.count;
    if (random.oneIn(40)) index.count = random.between(-2, 0);
  }
  return indices;
}

template <class In, class Out> Product randomProduct(Random &random) {
  while (true) {
    Product product{randomIndices(random)};
    const bool wild = random.oneIn(3);
    product.a = layOut(product, &Index::a, random, wild);
    product.b = layOut(product, &Index::b, random, wild);
    product.c = layOut(product, &Index::c, random, wild);
    if (std::min({product.a, product.b, product.c}) < 0) continue;
    constexpr bool mayOverlap = std::is_same_v<In, Out>;
    constexpr long zone = zoneBytes / sizeof(In);
    product.a += mayOverlap && random.oneIn(10) ? 0 : zone;
    product.b += mayOverlap && random.oneIn(10) ? 0 : 2 * zone;

    const long last = std::ssize(product.indices) - 1;
    if (last >= 0 && random.oneIn(2))
      product.triangle = {static_cast<int>(random.between(0, last)),
                          static_cast<int>(random.between(0, last)),
                          random.oneIn(2) ? 0 : random.between(-6, 6)};
    product.output = random.oneIn(2) ? Output::Add : Output::Replace;
    product.alpha = random.oneIn(2) ? 1 : static_cast<double>(random.between(-2, 3));
    if (!std::is_integral_v<Out> && random.oneIn(30)) product.alpha = INFINITY;
    if (product.output == Output::Add && random.oneIn(3))
      product.beta = static_cast<double>(random.between(-1, 2));
    return product;
  }
}

template <class In, class Out> void checkRandomProducts(int firstSeed, int seeds) {
  for (int seed = firstSeed; seed < firstSeed + seeds; ++seed) {
    Random random(seed);
    check<In, Out>(randomProduct<In, Out>(random), random);
  }
}

/// Runs a product whose arrays start in their zones, and checks what work it took.
template <class In = double, class Out = In>
bool takes(Product product, unsigned long libraryCalls, unsigned long kernels,
           bool sameInput = false, unsigned long toAdd = 2) {
  // Those that are added to a routine look after the signs of zeros.
  if (libraryCalls == 0) toAdd = 0;
  product.a = zoneBytes / sizeof(In);
  product.b = sameInput ? product.a : 2 * product.a;
  bool asExpected = true;
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    product.output = seed % 2 == 0 ? Output::Add : Output::Replace;
    const Counts counts = check<In, Out>(product, random);
    asExpected &= counts.libraryCalls == libraryCalls &&
                  counts.kernels == kernels + (product.output == Output::Add ? toAdd : 0);
  }
  return asExpected;
}

} // namespace

TEST(Contract, matchesLoopsInDouble) { checkRandomProducts<double, double>(0, 600); }
TEST(Contract, matchesLoopsInFloat) { checkRandomProducts<float, float>(1000, 150); }
TEST(Contract, matchesLoopsInHalf) { checkRandomProducts<Half, float>(2000, 150); }
TEST(Contract, matchesLoopsInBFloat) { checkRandomProducts<BFloat, float>(2500, 60); }
TEST(Contract, wrapsInt) { checkRandomProducts<int, int>(3000, 150); }
TEST(Contract, wrapsLong) { checkRandomProducts<unsigned long, unsigned long>(4000, 100); }

TEST(Routing, callsOneRoutineForPlainProducts) {
  const Product gemm{{{20, 30, 0, 25}, {25, 0, 1, 1}, {30, 1, 25, 0}}};
  CHECK(takes(gemm, 1, 0) && takes<float>(gemm, 1, 0) && takes<Half, float>(gemm, 1, 0));
  // Transposed and padded, then gemv both ways with few outputs, and ger.
  CHECK(takes({{{20, 1, 0, 1}, {25, 0, 33, 21}, {30, 22, 1, 0}}}, 1, 0));
  CHECK(takes({{{8, 5000, 0, 3}, {5000, 1, 2, 0}}}, 1, 0));
  CHECK(takes({{{8, 0, 1, 1}, {5000, 1, 8, 0}}}, 1, 0));
  CHECK(takes({{{20, 1, 0, 30}, {30, 0, 2, 1}}}, 1, 0));
}

TEST(Routing, keepsSmallMatrixVectorProducts) {
  CHECK(takes({{{20, 30, 0, 3}, {30, 1, 2, 0}}}, 0, 1));
}

TEST(Routing, reducesDotProducts) {
  CHECK(takes({{{9999, 1, 1, 0}}}, 0, 2) && takes<int>({{{999, 2, 3, 0}}}, 0, 2));
}

TEST(Routing, usesStridesBeforeCopies) {
  // A batch; rows that join; and rows that lie apart in the output, which become a batch.
  CHECK(takes({{{3, 600, 750, 500}, {20, 30, 0, 25}, {25, 0, 1, 1}, {30, 1, 25, 0}}}, 1, 0));
  CHECK(takes({{{3, 600, 0, 500}, {20, 30, 0, 25}, {25, 0, 1, 1}, {30, 1, 25, 0}}}, 1, 0));
  CHECK(takes({{{3, 600, 0, 500}, {20, 30, 0, 1}, {25, 0, 1, 20}, {30, 1, 25, 0}}}, 1, 0));
  // Two summed indices in opposite orders need one input packed.
  CHECK(takes({{{20, 30, 0, 25}, {25, 0, 30, 1}, {5, 6, 1, 0}, {6, 1, 5, 0}}}, 1, 1));
}

TEST(Routing, takesTrianglesToTheLibrary) {
  for (const Triangle triangle : {Triangle{0, 1, 0}, Triangle{1, 0, 0}}) {
    CHECK(takes({{{40, 30, 0, 40}, {40, 0, 30, 1}, {30, 1, 1, 0}}, triangle}, 1, 0, true));
    CHECK(takes({{{40, 1, 0, 1}, {40, 0, 1, 41}, {30, 40, 40, 0}}, triangle}, 1, 0, true));
    CHECK(takes({{{40, 30, 0, 40}, {40, 0, 30, 1}, {30, 1, 1, 0}}, triangle}, 1, 1, false, 1));
    // The triangular matrix on either side, stored either way. Adding takes one kernel more.
    CHECK(takes({{{40, 40, 0, 25}, {40, 1, 25, 0}, {25, 0, 1, 1}}, triangle}, 1, 1, false, 1));
    CHECK(takes({{{40, 1, 0, 25}, {40, 40, 25, 0}, {25, 0, 1, 1}}, triangle}, 1, 1, false, 1));
    CHECK(takes({{{40, 40, 0, 1}, {40, 1, 1, 0}, {25, 0, 40, 40}}, triangle}, 1, 1, false, 1));
    CHECK(takes({{{40, 1, 0, 1}, {40, 40, 1, 0}, {25, 0, 40, 40}}, triangle}, 1, 1, false, 1));
  }
}

TEST(Routing, keepsNaNsUnderAZeroAlpha) {
  CHECK(takes({{{20, 30, 0, 25}, {25, 0, 1, 1}, {30, 1, 25, 0}}, {}, Output::Add, 0}, 0, 1));
}

TEST(Routing, tilesIntegers) {
  for (const bool transposed : {false, true}) {
    const long row = transposed ? 1 : 37;
    const long term = transposed ? 131 : 1;
    const Product product{{{131, row, 0, 150}, {150, 0, 1, 1}, {37, term, 150, 0}}};
    CHECK(takes<int>(product, 0, 1) && takes<long>(product, 0, 1));
  }
}
