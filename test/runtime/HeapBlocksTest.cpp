#include "memory/host/HeapBlocks.h"
#include "Harness.h"
#include "memory/host/Allocations.h"

#include <cstdlib>
#include <cstring>

using namespace looplift;
using namespace looplift::test;

TEST(HeapBlocks, findsTheBlockAroundAnyAddress) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    // Nothing is mapped here. The blocks straddle the map's leaves.
    Address next = (Address{1} << 45) - (1 << 20);
    std::vector<heap::Block> live;
    std::vector<Address> gaps;
    for (int count = 0; count < 300; ++count) {
      const std::size_t bytes = random.between(1, 1L << random.between(0, 30)) * heap::wordBytes;
      const heap::Block block{Interval::at(next, bytes), bytes >= pageBytes && random.oneIn(2)};
      heap::add(block);
      live.push_back(block);
      gaps.push_back(block.extent.end);
      next = std::max(next + 32, roundUp(block.extent.end + 1, 16)) + 16 * random.between(0, 3);
      if (!random.oneIn(3)) continue;
      CHECK(heap::remove(block.extent.first).extent == block.extent);
      live.pop_back();
      gaps.push_back(block.extent.first + bytes / 2);
    }
    for (const auto &[extent, ownsPages] : live)
      for (const Address inside :
           {extent.first, extent.end - 1, extent.first + extent.size() / 2}) {
        const std::optional<heap::Block> found = heap::find(inside);
        CHECK(found && found->extent == extent && found->ownsPages == ownsPages);
      }
    for (const Address gap : gaps) CHECK(!heap::find(gap));
    for (const heap::Block &block : live) heap::remove(block.extent.first);
  }
}

TEST(HeapBlocks, seesWhatLibrariesAllocateAndFree) {
  char *copy = strdup("a text of 23 characters");
  const Address first = addressOf(copy);
  CHECK(allocations::find(first + 5)->extent == Interval::at(first, 24));
  std::free(copy);
  CHECK(!allocations::find(first + 5));
}

TEST(HeapBlocks, padsASizeOnlyWhileLoopsUseIt) {
  std::vector<std::vector<long>> arrays(200, std::vector<long>(333));
  const auto ownsPages = [](const std::vector<long> &array) {
    return allocations::find(addressOf(array.data()))->ownsPages;
  };
  CHECK(ownsPages(arrays.front()) && !ownsPages(arrays.back()));
  {
    Region region(site);
    const OnDevice used(region, arrays.back());
    CHECK(region.start({1}));
  }
  CHECK(ownsPages(std::vector<long>(333)));
}
