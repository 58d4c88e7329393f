#include "Bodies.h"
#include "Harness.h"
#include "looplift/host.h"

#include <sys/mman.h>

#include <numeric>

using namespace looplift;
using namespace looplift::test;

TEST(Region, refusesOverlapButNotWorkInPlace) {
  std::vector<long> array(1000);
  CHECK(!tryAdd(&array[1], array.data(), 1, 0, 500));
  CHECK(tryAdd(&array[500], array.data(), 1, 0, 500));
  CHECK(tryAdd(array.data(), array.data(), 1, 0, 1000));
  CHECK(array[0] == 1 && array[999] == 2 && takeCounts().hostFallbacks == 1);
}

TEST(Region, needsTheSizeOfUntrackedMemory) {
  static thread_local long unseen[10];
  for (const bool stated : {false, true}) {
    Region region(site);
    long *pointer = unseen;
    region.uses(pointer, "unseen", Reads | Writes, {Dimension(1)});
    if (stated) region.extent(unseen, sizeof unseen);
    CHECK(region.start({1}) == stated);
    if (stated) increase(region, pointer, 3, 0, 10);
  }
  CHECK(unseen[9] == 3);
}

namespace {

long unlisted[5000];

[[gnu::noinline]] bool increaseAnywhere(long *array, long count) {
  Region region(site);
  region.uses(array, "array", Reads | Writes, {Dimension(1)});
  if (!region.start({1})) return false;
  increase(region, array, 3, 0, count);
  return region.finish();
}

} // namespace

TEST(Region, boundsUnlistedArraysBySymbolsAndTheStack) {
  long local[10] = {};
  CHECK(increaseAnywhere(local, 10) && local[9] == 3);
  takeCounts();
  CHECK(increaseAnywhere(&unlisted[1], 4999) && unlisted[0] == 0 && unlisted[4999] == 3);
  CHECK(takeCounts().bytesToDevice == sizeof unlisted);
}

TEST(Region, isNeverClippedToTheSizeOnRecord) {
  // The C library lets the program use the rest of the block's last page.
  std::vector<long> array(100'000);
  add(array.data(), array.data(), 1, 0, 100'010);
  CHECK(static_cast<volatile long *>(array.data())[100'009] == 1 && takeCounts().kernels == 1);
}

TEST(Region, refusesToWriteWhatItLoaded) {
  std::vector<long> array(1000, 5);
  Region region(site);
  CHECK(region.load<long>(&array[7]) == 5);
  const OnDevice device(region, array);
  CHECK(!region.start({1}));
}

TEST(Region, loadsZeroFromUnreadableMemory) {
  void *page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  {
    Region region(site);
    CHECK(region.load<long>(nullptr, 8) == 0 && region.load<long>(page) == 0);
  }
  munmap(page, 4096);
}

TEST(Region, loadsBesideItsOwnWrites) {
  // The table is stale on the host, so loading it reads ahead into the half that kernels write.
  std::vector<long> array(1000);
  std::iota(array.begin(), array.end(), 0);
  add(array.data(), array.data(), 1, 0, 1000);
  {
    Region region(site);
    long *pointer = array.data();
    region.uses(pointer, "array", Reads | Writes, {{1, 500, 1000}});
    CHECK(region.start({1}));
    for (long step = 0; step < 500; ++step)
      increase(region, pointer, region.load<long>(&array[step]), 500, 1000);
    CHECK(region.fetch(pointer + 999) == 1000 + 500 * 501 / 2);
  }
  for (long i = 500; i < 1000; ++i) CHECK(array[i] == i + 1 + 500 * 501 / 2);
}

TEST(Region, liftsUnannotatedLoopsOnlyNearTheirData) {
  const Cost unannotated{1e12, 1, false, true};
  std::vector<long> array(1000);
  std::vector<long> other(1000);
  CHECK(!tryAdd(array.data(), array.data(), 1, 0, 1000, unannotated));
  add(array.data(), array.data(), 1, 0, 1000);
  CHECK(!tryAdd(other.data(), other.data(), 1, 0, 1000, unannotated));
  CHECK(tryAdd(other.data(), array.data(), 1, 0, 1000, unannotated));
  CHECK(array[0] + array[999] + other[0] + other[999] == 6);
  CHECK(!tryAdd(other.data(), array.data(), 1, 0, 1000, unannotated));
  const Counts counts = takeCounts();
  CHECK(other[999] == 2 && counts.kernels == 2 && counts.hostFallbacks == 0);
}

TEST(Region, handsBackResults) {
  {
    Region region(site);
    CHECK(region.start({1}));
    region.result(3, 2.5);
  }
  CHECK(*static_cast<const double *>(looplift_result(3)) == 2.5);
}
