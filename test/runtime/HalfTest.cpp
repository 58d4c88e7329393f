#include "Harness.h"
#include "looplift/kernels.hpp"

namespace looplift::test {
namespace {

template <class T> constexpr int infinityBits = std::is_same_v<T, Half> ? 0x7c00 : 0x7f80;

template <class T = Half> T fromBits(int bits) {
  return __builtin_bit_cast(T, static_cast<unsigned short>(bits));
}
template <class T> int bitsOf(T half) { return __builtin_bit_cast(unsigned short, half); }

/// Rounds values at and beside the middle between each number and the next.
template <class T> struct Round {
  static constexpr const char *name = "round";
  static constexpr int results = 5;
  const T *halves;
  T *rounded;

  __device__ void operator()(long i) const {
    const double own = halves[i];
    const double middle =
        own + (i + 1 < infinityBits<T> ? halves[i + 1] - own : own - halves[i - 1]) / 2;
    T *result = rounded + results * i;
    result[0] = T(static_cast<float>(own));
    result[1] = T(static_cast<float>(middle));
    // Rounding to float first would land on the middle.
    result[2] = T(middle * (1 - 1e-12));
    result[3] = T(middle * (1 + 1e-12));
    result[4] = T(-middle);
  }
};

template <class T> void checkRounding() {
  std::vector<T> halves(infinityBits<T>);
  for (int bits = 0; bits < infinityBits<T>; ++bits) halves[bits] = fromBits<T>(bits);
  std::vector<T> rounded(halves.size() * Round<T>::results);
  {
    Region region(site);
    const OnDevice in(region, halves);
    const OnDevice out(region, rounded);
    CHECK(region.start({1}));
    map(region, Round<T>{in, out}, grid({{0, infinityBits<T>}}));
  }
  for (int bits = 0; bits < infinityBits<T>; ++bits) {
    const T *result = &rounded[bits * Round<T>::results];
    const int even = bits + bits % 2;
    CHECK(bitsOf(result[0]) == bits && bitsOf(result[1]) == even && bitsOf(result[2]) == bits &&
          bitsOf(result[3]) == bits + 1 && bitsOf(result[4]) == (even | 0x8000));
  }
}

} // namespace

TEST(Half, roundsOnceToNearestEven) {
  checkRounding<Half>();
  checkRounding<BFloat>();
}

TEST(Half, hasTheLayoutOfBFloat16) {
  CHECK(fromBits<BFloat>(0xc020) == -2.5 && bitsOf(BFloat(3)) == 0x4040);
  CHECK(bitsOf(BFloat(-1e300)) == 0xff80 && bitsOf(BFloat(-1e-300)) == 0x8000);
  CHECK(isnan(+BFloat(__builtin_bit_cast(float, 0x7f800001))) && isnan(+BFloat(double{NAN})));
}

TEST(Half, hasTheLayoutOfFloat16) {
  CHECK(fromBits(0x3c00) == 1 && fromBits(0xc100) == -2.5 && fromBits(0x7bff) == 65504);
  CHECK(fromBits(1) == 0x1p-24 && fromBits(0x7c00) == INFINITY && isnan(+fromBits(0x7e00)));
  CHECK(bitsOf(Half(3)) == 0x4200 && bitsOf(Half(-1e300)) == 0xfc00 && isnan(+Half(NAN)));
}

} // namespace looplift::test
