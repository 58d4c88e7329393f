// The parts of complex results, as Annex G of the C standard and the host's libraries give them.
// The operands are a + bi and c + di. An imaginary part is the real part for b - ai.
#pragma once

#include "looplift/detail/common.hpp"

#include <float.h>

#ifdef __CUDACC__
#define LOOPLIFT_SELDOM __host__ __device__ __noinline__
#else
#define LOOPLIFT_SELDOM
#endif

namespace looplift {
namespace detail {

/// One for an infinity and zero for all else, with the sign kept.
template <class T> LOOPLIFT_ANYWHERE T directionOf(T part) {
  return copysign(T(isInfinite(part) ? 1 : 0), part);
}

template <class T> LOOPLIFT_ANYWHERE T zeroIfNan(T part) {
  return isNan(part) ? copysign(T(0), part) : part;
}

template <class T> LOOPLIFT_ANYWHERE bool areFinite(T a, T b) { return isfinite(a) && isfinite(b); }

/// For a real part that came out as NaN. If the other did too, an infinity may be behind it.
template <class T> LOOPLIFT_SELDOM T recoveredProduct(T a, T b, T c, T d) {
  const bool first = isInfinite(a) || isInfinite(b);
  const bool second = isInfinite(c) || isInfinite(d);
  const bool overflows =
      isInfinite(a * c) || isInfinite(b * d) || isInfinite(a * d) || isInfinite(b * c);
  if (!isNan(a * d + b * c) || !(first || second || overflows)) return T(NAN);
  const auto bounded = [](T part, bool isOfInfinity) {
    return isOfInfinity ? directionOf(part) : zeroIfNan(part);
  };
  return T(INFINITY) *
         (bounded(a, first) * bounded(c, second) - bounded(b, first) * bounded(d, second));
}

/// A factor for all four parts, where Smith's method would overflow or lose digits to underflow.
LOOPLIFT_ANYWHERE double scaleFor(double a, double b, double c, double d) {
  constexpr double large = DBL_MAX / 2 * DBL_EPSILON;
  const double divisor = fabs(c) < fabs(d) ? fabs(d) : fabs(c);
  const bool isTiny =
      divisor < DBL_EPSILON || (divisor < large && ((fabs(a) < DBL_MIN && fabs(b) < large) ||
                                                    (fabs(b) < DBL_MIN && fabs(a) < large)));
  return divisor >= DBL_MAX / 2 ? 0.5 : isTiny ? 1 / DBL_EPSILON : 1;
}
LOOPLIFT_ANYWHERE float scaleFor(float /*a*/, float /*b*/, float /*c*/, float /*d*/) { return 1; }

/// Smith's method.
LOOPLIFT_ANYWHERE double plainQuotient(double a, double b, double c, double d) {
  if (fabs(c) < fabs(d)) {
    const double oldA = a;
    const double oldC = c;
    a = b, b = oldA, c = d, d = oldC;
  }
  const double ratio = d / c;
  return (a + (fabs(ratio) > DBL_MIN ? b * ratio : d * (b / c))) / (c + d * ratio);
}

/// The range of a double holds all products of floats.
LOOPLIFT_ANYWHERE float plainQuotient(float a, float b, float c, float d) {
  const double wideC = c;
  const double wideD = d;
  return static_cast<float>((a * wideC + b * wideD) / (wideC * wideC + wideD * wideD));
}

/// No product of two such numbers overflows or underflows.
template <class T> LOOPLIFT_ANYWHERE bool isModerate(T part) {
  constexpr T limit = static_cast<T>(sizeof(T) == sizeof(float) ? 0x1p60 : 0x1p500);
  return part == 0 || (fabs(part) > 1 / limit && fabs(part) < limit);
}

LOOPLIFT_ANYWHERE double moderateQuotient(double a, double b, double c, double d) {
  const bool turns = fabs(c) < fabs(d);
  const double ratio = (turns ? c : d) / (turns ? d : c);
  return (turns ? b + a * ratio : a + b * ratio) / (turns ? d + c * ratio : c + d * ratio);
}
/// Many cards are slow at doubles.
LOOPLIFT_ANYWHERE float moderateQuotient(float a, float b, float c, float d) {
  return (a * c + b * d) / (c * c + d * d);
}

template <class T> LOOPLIFT_SELDOM T carefulQuotient(T a, T b, T c, T d) {
  const T scale = scaleFor(a, b, c, d);
  a *= scale, b *= scale, c *= scale, d *= scale;
  const T part = plainQuotient(a, b, c, d);
  if (!isNan(part) || !isNan(plainQuotient(b, -a, c, d))) return part;
  if (c == 0 && d == 0) return copysign(T(INFINITY), c) * a;
  if ((isInfinite(a) || isInfinite(b)) && areFinite(c, d))
    return T(INFINITY) * (directionOf(a) * c + directionOf(b) * d);
  if ((isInfinite(c) || isInfinite(d)) && areFinite(a, b))
    return T(0) * (a * directionOf(c) + b * directionOf(d));
  return part;
}

/// `exp(a) * turn`, where the first factor alone may overflow.
template <class T> LOOPLIFT_SELDOM T scaledByExp(T a, T turn) {
  const T root = exp(a / 4);
  return turn * root * root * root * root;
}

} // namespace detail

template <class T> LOOPLIFT_ANYWHERE T productReal(T a, T b, T c, T d) {
  const T part = a * c - b * d;
  return isNan(part) ? detail::recoveredProduct(a, b, c, d) : part;
}
template <class T> LOOPLIFT_ANYWHERE T productImaginary(T a, T b, T c, T d) {
  const T part = a * d + b * c;
  return isNan(part) ? detail::recoveredProduct(b, -a, c, d) : part;
}

template <class T> LOOPLIFT_ANYWHERE T quotientReal(T a, T b, T c, T d) {
  using detail::isModerate;
  if (isModerate(a) && isModerate(b) && isModerate(c) && isModerate(d) && (c != 0 || d != 0))
    return detail::moderateQuotient(a, b, c, d);
  return detail::carefulQuotient(a, b, c, d);
}
template <class T> LOOPLIFT_ANYWHERE T quotientImaginary(T a, T b, T c, T d) {
  return quotientReal(b, -a, c, d);
}

/// `size` is `exp(a)`.
template <class T> LOOPLIFT_ANYWHERE T exponentialReal(T a, T b, T size) {
  if (isInfinite(a) && !isfinite(b)) return size;
  const T turn = cos(b);
  return isInfinite(size) ? detail::scaledByExp(a, turn) : size * turn;
}
template <class T> LOOPLIFT_ANYWHERE T exponentialImaginary(T a, T b, T size) {
  if (b == 0 || (a == -T(INFINITY) && !isfinite(b))) return copysign(T(0), b);
  const T turn = sin(b);
  return isInfinite(size) ? detail::scaledByExp(a, turn) : size * turn;
}

} // namespace looplift

#undef LOOPLIFT_SELDOM
