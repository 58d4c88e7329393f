#include "Harness.h"
#include "looplift/host.h"
#include "looplift/kernels.hpp"

namespace looplift::test {
namespace {

constexpr int infinityBits = 0x7c00;

Half fromBits(int bits) { return __builtin_bit_cast(Half, static_cast<unsigned short>(bits)); }
int bitsOf(Half half) { return __builtin_bit_cast(unsigned short, half); }

/// Rounds values at and beside the middle between each half and the next.
struct Round {
  static constexpr const char *name = "round";
  static constexpr int results = 5;
  const Half *halves;
  Half *rounded;

  __device__ void operator()(long i) const {
    const double middle = (halves[i] + (i + 1 < infinityBits ? halves[i + 1] : 65536.0)) / 2;
    Half *result = rounded + results * i;
    result[0] = Half(static_cast<float>(halves[i]));
    result[1] = Half(static_cast<float>(middle));
    // Rounding to float first would land on the middle.
    result[2] = Half(middle * (1 - 1e-12));
    result[3] = Half(middle * (1 + 1e-12));
    result[4] = Half(-middle);
  }
};

} // namespace

TEST(Half, roundsOnceToNearestEven) {
  std::vector<Half> halves;
  for (int bits = 0; bits < infinityBits; ++bits) halves.push_back(fromBits(bits));
  std::vector<Half> rounded(halves.size() * Round::results);
  {
    Region region(site);
    const OnDevice in(region, halves);
    const OnDevice out(region, rounded);
    CHECK(region.start({1}));
    map(region, Round{in, out}, grid({{0, infinityBits}}));
  }
  looplift_read_everything();
  for (int bits = 0; bits < infinityBits; ++bits) {
    const Half *result = &rounded[bits * Round::results];
    const int even = bits + bits % 2;
    CHECK(bitsOf(result[0]) == bits && bitsOf(result[1]) == even && bitsOf(result[2]) == bits &&
          bitsOf(result[3]) == bits + 1 && bitsOf(result[4]) == (even | 0x8000));
  }
}

TEST(Half, hasTheLayoutOfFloat16) {
  CHECK(fromBits(0x3c00) == 1 && fromBits(0xc100) == -2.5 && fromBits(0x7bff) == 65504);
  CHECK(fromBits(1) == 0x1p-24 && fromBits(infinityBits) == INFINITY && isnan(+fromBits(0x7e00)));
  CHECK(bitsOf(Half(3)) == 0x4200 && bitsOf(Half(-1e300)) == 0xfc00 && isnan(+Half(NAN)));
}

} // namespace looplift::test
