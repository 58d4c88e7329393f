// Long runs of small kernels, which CUDA replays as graphs.
#include "Bodies.h"
#include "Harness.h"
#include "looplift/contract.hpp"
#include "looplift/host.h"

#include <array>

using namespace looplift;
using namespace looplift::test;

namespace {

constexpr long size = 2000;
constexpr long steps = 5000;

/// Arrays on the device, beside what they should hold.
class Twins {
public:
  void add(long to, long from, long amount, long first = 0, long end = size) {
    CHECK(tryAdd(real[to].data(), real[from].data(), amount, first, end, {size}));
    for (long i = first; i < end; ++i) model[to][i] = model[from][i] + amount;
  }

  void check() { CHECK(real == model && takeCounts().graphLaunches > 10); }

  std::array<std::vector<long>, 3> real{std::vector<long>(size), std::vector<long>(size),
                                        std::vector<long>(size)};
  std::array<std::vector<long>, 3> model = real;
};

} // namespace

TEST(Graph, followsPointersThatRotate) {
  for (const long arrays : {1, 2, 3}) {
    Twins twins;
    for (long step = 0; step < steps; ++step) twins.add((step + 1) % arrays, step % arrays, 1);
    twins.check();
  }
}

TEST(Graph, followsScalarsAndGrids) {
  Twins twins;
  twins.add(0, 1, 0);
  Random random(1);
  for (long step = 0; step < steps; ++step)
    twins.add(step % 2, (step + 1) % 2, step, random.between(0, 999), random.between(1000, size));
  twins.check();
}

TEST(Graph, letsTheHostAndTheLibraryBreakIn) {
  Twins twins;
  Random random(2);
  for (long step = 0; step < 4 * steps; ++step) {
    twins.add(step % 2, (step + 1) % 2, step % 7);
    const long at = random.between(0, size - 1);
    long *array = twins.real[step % 2].data();
    std::vector<long> &model = twins.model[step % 2];
    switch (random.between(0, 1000)) {
    case 0: CHECK(array[at]++ == model[at]++); break;
    case 1:
      looplift_fill_n(array, at, step);
      std::fill_n(model.begin(), at, step);
      break;
    case 2: {
      Region region(site);
      const OnDevice from(region, twins.real[step % 2]);
      const OnDevice sum(region, twins.real[2]);
      CHECK(region.start({size}));
      contract<long, long>(region, {sum, Output::Add, 1, from, from, {{size, 1, 1, 1}}});
      for (long i = 0; i < size; ++i) twins.model[2][i] += model[i] * model[i];
      break;
    }
    default: break;
    }
  }
  twins.check();
}

TEST(Graph, changesWhileEarlierReplaysAreInFlight) {
  // Each kernel takes longer than the host needs to issue it.
  std::vector<long> array(1 << 22);
  for (long step = 0; step < steps; ++step)
    CHECK(tryAdd(array.data(), array.data(), step, 0, std::ssize(array), {size}));
  CHECK(array.front() == steps * (steps - 1) / 2 && array.back() == array.front());
  CHECK(takeCounts().graphLaunches > 10);
}
