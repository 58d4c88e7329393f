// The emulated device's memory comes from malloc, so one figure covers both sides.
#include "Bodies.h"
#include "Harness.h"

#include <malloc.h>

#include <algorithm>
#include <fstream>
#include <memory>

using namespace looplift::test;

TEST(LongRun, leavesMemoryFlat) {
  constexpr long launches = 1'000'000;
  const auto inUse = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  std::vector<long> total(32);
  std::size_t early = 0;
  for (long step = 0; step < launches / 2; ++step) {
    const std::unique_ptr<long[]> temporary(new long[32 + step % 500]);
    add(temporary.get(), total.data(), 1, 0, 2);
    add(total.data(), temporary.get(), 0, 0, 2);
    if (step == 5000) early = inUse();
  }
  CHECK(early > 0 && inUse() < early + 65536);
  CHECK(total[1] == launches / 2 && takeCounts().kernels == launches);
}

TEST(LongRun, leavesMostMappingsToTheProgram) {
  // Every other page is written by a kernel of its own.
  constexpr long pages = 80'000;
  constexpr long inPage = 512;
  std::vector<long> array(pages * inPage);
  for (long page = 0; page < pages; page += 2)
    add(array.data(), array.data(), page, page * inPage + 8, page * inPage + 9);
  std::ifstream maps("/proc/self/maps");
  CHECK(std::count(std::istreambuf_iterator<char>(maps), {}, '\n') < 20'000);
  for (long page = 0; page < pages; page += 2) CHECK(array[page * inPage + 8] == page);
}

TEST(LongRun, findsEachOfManyAllocations) {
  std::vector<std::vector<long>> arrays(100'000, std::vector<long>(32));
  for (long index = 0; index < std::ssize(arrays); ++index)
    add(arrays[index].data(), arrays[index].data(), index, 31, 32);
  for (long index = 0; index < std::ssize(arrays); ++index) CHECK(arrays[index][31] == index);
  CHECK(takeCounts().kernels == arrays.size());
}
