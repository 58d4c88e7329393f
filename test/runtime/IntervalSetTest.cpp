#include "support/IntervalSet.h"
#include "Harness.h"

using namespace looplift;

namespace {

/// The longest runs within `range` whose bits have this value.
Intervals runs(const std::vector<bool> &bits, Interval range, bool value) {
  Intervals found;
  for (Address at = range.first; at < range.end; ++at) {
    if (bits[at] != value) continue;
    if (found.empty() || found.back().end != at) found.push_back({at, at});
    ++found.back().end;
  }
  return found;
}

} // namespace

TEST(IntervalSet, agreesWithBits) {
  constexpr long size = 60;
  for (int seed = 0; seed < 100; ++seed) {
    test::Random random(seed);
    const auto anyRange = [&] {
      const long first = random.between(0, size);
      return Interval{static_cast<Address>(first),
                      static_cast<Address>(std::clamp(first + random.between(-2, 15), 0L, size))};
    };
    IntervalSet set;
    std::vector<bool> bits(size);
    for (int step = 0; step < 100; ++step) {
      const Interval changed = anyRange();
      const bool adds = random.oneIn(2);
      adds ? set.add(changed) : set.remove(changed);
      for (Address at = changed.first; at < changed.end; ++at) bits[at] = adds;

      const Interval asked = anyRange();
      CHECK(set.within(asked) == runs(bits, asked, true));
      CHECK(set.missing(asked) == runs(bits, asked, false));
      CHECK(set.overlaps(asked) == !runs(bits, asked, true).empty());
      CHECK(set.covers(asked) == runs(bits, asked, false).empty());
      CHECK(static_cast<long>(set.size()) == std::count(bits.begin(), bits.end(), true));
      CHECK(set.empty() == (set.size() == 0));
    }
  }
}
