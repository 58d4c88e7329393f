// Fills and copies of memory that may be on the device.
#include "Bodies.h"
#include "Harness.h"
#include "looplift/host.h"

#include <algorithm>
#include <array>
#include <cstring>

using namespace looplift::test;

TEST(Bulk, leavesDataOnTheDevice) {
  std::vector<long> first(1000);
  std::vector<long> second(1000);
  add(first.data(), first.data(), 1, 0, 1000);
  takeCounts();
  looplift_memset(&first[500], 0, 4000);
  looplift_fill_n(&first[100], 77, 5);
  looplift_memmove(second.data(), first.data(), 8000);
  add(second.data(), second.data(), 1, 0, 1000);
  const Counts counts = takeCounts();
  CHECK(counts.bytesToDevice == sizeof(long) && counts.bytesToHost == 0);
  CHECK(second[99] == 2 && second[100] == 6 && second[176] == 6 && second[177] == 2 &&
        second[500] == 1);
}

TEST(Bulk, fetchesNothingThatItReplaces) {
  std::vector<long> array(1000);
  add(array.data(), array.data(), 1, 0, 1000);
  looplift_host_overwrites(array.data(), sizeof(long), 0, 1000);
  std::fill_n(array.data(), 1000, 3);
  CHECK(array[999] == 3 && takeCounts().bytesToHost == 0);
}

TEST(Bulk, agreesWithTheLibrary) {
  constexpr long size = 3000;
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::array<std::vector<long>, 2> arrays{std::vector<long>(size), std::vector<long>(size)};
    auto model = arrays;
    for (int step = 0; step < 100; ++step) {
      const long count = random.between(1, size);
      const long to = random.between(0, size - count);
      const long from = random.between(0, size - count);
      const long target = random.between(0, 1);
      const long source = random.between(0, 1);
      long *real = &arrays[target][to];
      long *expected = &model[target][to];
      switch (random.between(0, 3)) {
      case 0:
        looplift_fill_n(real, count, step % 3);
        std::fill_n(expected, count, step % 3);
        break;
      case 1:
        looplift_memmove(real, &arrays[source][from], count * sizeof(long));
        std::memmove(expected, &model[source][from], count * sizeof(long));
        break;
      case 2:
        CHECK(tryAdd(real, real, step, 0, count));
        std::for_each(expected, expected + count, [&](long &value) { value += step; });
        break;
      default: CHECK(std::equal(real, real + count, expected));
      }
    }
    CHECK(arrays == model);
  }
}
