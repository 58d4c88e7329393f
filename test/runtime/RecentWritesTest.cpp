#include "memory/mirrors/RecentWrites.h"
#include "Harness.h"

using namespace looplift;

TEST(RecentWrites, anEdgeNeedNotWaitForTheInterior) {
  RecentWrites writes;
  for (device::Step step = 1; step < 100; step += 3) {
    writes.add({100, 110}, step);
    writes.add({190, 200}, step + 1);
    writes.add({110, 190}, step + 2);
    CHECK(writes.lastIn({100, 110}) == step && writes.lastIn({105, 115}) == step + 2);
  }
}

TEST(RecentWrites, noWriteIsForgotten) {
  constexpr long size = 40;
  for (unsigned long seed = 0; seed < 200; ++seed) {
    test::Random random(seed);
    const auto range = [&] {
      const auto first = static_cast<Address>(random.between(1, size - 1));
      return Interval{first,
                      static_cast<Address>(random.between(static_cast<long>(first) + 1, size))};
    };
    RecentWrites writes;
    std::array<device::Step, size> model{};
    for (device::Step step = 1; step < 100; ++step) {
      const Interval written = range();
      writes.add(written, step);
      std::fill(model.begin() + written.first, model.begin() + written.end, step);
      const Interval read = range();
      CHECK(writes.lastIn(read) >=
            *std::max_element(model.begin() + read.first, model.begin() + read.end));
    }
  }
}
