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
  looplift_read_all(array.data());
  CHECK(array[0] == 1 && array[999] == 2 && takeCounts().hostFallbacks == 1);
}

TEST(Region, needsTheSizeOfUntrackedMemory) {
  long local[10] = {};
  for (const bool stated : {false, true}) {
    Region region(site);
    long *pointer = local;
    region.uses(pointer, "local", Reads | Writes, {Dimension(1)});
    if (stated) region.extent(local, sizeof local);
    CHECK(region.start({1}) == stated);
    if (stated) increase(region, pointer, 3, 0, 10);
  }
  CHECK(local[9] == 3);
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
  looplift_read_all(array.data());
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
  looplift_read_everything();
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
