// Storage for _Float16 and __bf16, without the compile time of cuda_fp16.h and cuda_bf16.h.
// Arithmetic goes through float.
#pragma once

#include "looplift/detail/common.hpp"

#include <string.h>

namespace looplift {

class Half {
public:
  Half() = default;

  /// Rounds once, to nearest even. Integers too large for a double overflow anyway.
  template <class T> LOOPLIFT_ANYWHERE explicit Half(T value) : Half(static_cast<double>(value)) {}

#ifdef __CUDA_ARCH__
  LOOPLIFT_ANYWHERE explicit Half(float value) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits_) : "f"(value));
  }
  LOOPLIFT_ANYWHERE explicit Half(double value) {
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits_) : "d"(value));
  }
  LOOPLIFT_ANYWHERE operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits_));
    return value;
  }
#else
  LOOPLIFT_ANYWHERE explicit Half(double value)
      : bits_(static_cast<unsigned short>((signbit(value) ? sign : 0) | magnitude(fabs(value)))) {}
  LOOPLIFT_ANYWHERE operator float() const {
    const int exponent = (bits_ & infinity) / one;
    const int fraction = bits_ % one;
    float value = exponent == 0 ? ldexpf(static_cast<float>(fraction), -24)
                                : ldexpf(static_cast<float>(one + fraction), exponent - 25);
    if ((bits_ & infinity) == infinity) value = fraction == 0 ? INFINITY : NAN;
    return (bits_ & sign) != 0 ? -value : value;
  }
#endif

private:
#ifndef __CUDA_ARCH__
  static constexpr int sign = 0x8000;
  static constexpr int infinity = 0x7c00;
  /// The leading bit of the significand, which is not stored.
  static constexpr int one = 0x400;

  static int magnitude(double value) {
    if (isnan(value)) return infinity | one / 2;
    if (value >= 65520) return infinity;
    const int exponent = max(ilogb(value), -14);
    // A significand that rounds up to two carries into the exponent.
    return (exponent + 14) * one + static_cast<int>(nearbyint(ldexp(value, 10 - exponent)));
  }
#endif

  unsigned short bits_;
};

/// The upper half of a float.
class BFloat {
public:
  BFloat() = default;

  /// Integers round to float first, as they do on the host.
  template <class T>
  LOOPLIFT_ANYWHERE explicit BFloat(T value) : BFloat(static_cast<float>(value)) {}
  LOOPLIFT_ANYWHERE explicit BFloat(float value) : bits_(rounded(bitsOf(value))) {}
  /// Rounds once. A float that is inexact is made odd, so that it cannot pass for a tie.
  LOOPLIFT_ANYWHERE explicit BFloat(double value) {
    const auto nearest = static_cast<float>(value);
    const unsigned truncated = bitsOf(nearest) - (fabs(nearest) > fabs(value) ? 1 : 0);
    bits_ = rounded(truncated | (nearest != value ? 1 : 0));
  }

  LOOPLIFT_ANYWHERE operator float() const {
    const unsigned wide = static_cast<unsigned>(bits_) << 16;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
  }

private:
  static LOOPLIFT_ANYWHERE unsigned bitsOf(float value) {
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
  }

  /// To nearest even. A NaN becomes quiet, or it could lose all the bits that make it one.
  static LOOPLIFT_ANYWHERE unsigned short rounded(unsigned bits) {
    const bool isNan = (bits & 0x7fffffff) > 0x7f800000;
    return (isNan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }

  unsigned short bits_;
};

} // namespace looplift
