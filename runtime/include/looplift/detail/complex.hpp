// Complex numbers, as Annex G of the C standard and the host's libraries give them. The helpers
// find the real part for a + bi and c + di. An imaginary part is the real part for b - ai.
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

/// If both parts came out as NaN, an infinity may be behind that.
template <class T> LOOPLIFT_SELDOM T recoveredProduct(T a, T b, T c, T d) {
  const bool first = isInfinite(a) || isInfinite(b);
  const bool second = isInfinite(c) || isInfinite(d);
  const bool overflows =
      isInfinite(a * c) || isInfinite(b * d) || isInfinite(a * d) || isInfinite(b * c);
  if (!first && !second && !overflows) return T(NAN);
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

template <class T> LOOPLIFT_ANYWHERE T quotientPart(T a, T b, T c, T d) {
  if (isModerate(a) && isModerate(b) && isModerate(c) && isModerate(d) && (c != 0 || d != 0))
    return moderateQuotient(a, b, c, d);
  return carefulQuotient(a, b, c, d);
}

} // namespace detail

template <class T> struct Complex {
  T real;
  T imaginary;

  template <class Other> explicit LOOPLIFT_ANYWHERE operator Complex<Other>() const {
    return {static_cast<Other>(real), static_cast<Other>(imaginary)};
  }

  friend LOOPLIFT_ANYWHERE bool operator==(Complex x, Complex y) {
    return x.real == y.real && x.imaginary == y.imaginary;
  }
  friend LOOPLIFT_ANYWHERE bool operator!=(Complex x, Complex y) { return !(x == y); }
  friend LOOPLIFT_ANYWHERE Complex operator-(Complex x) { return {-x.real, -x.imaginary}; }
  friend LOOPLIFT_ANYWHERE Complex operator+(Complex x, Complex y) {
    return {x.real + y.real, x.imaginary + y.imaginary};
  }
  friend LOOPLIFT_ANYWHERE Complex operator-(Complex x, Complex y) { return x + -y; }
  friend LOOPLIFT_ANYWHERE Complex operator*(Complex x, T y) {
    return {x.real * y, x.imaginary * y};
  }
  friend LOOPLIFT_ANYWHERE Complex operator*(T x, Complex y) { return y * x; }
  friend LOOPLIFT_ANYWHERE Complex operator/(Complex x, T y) {
    return {x.real / y, x.imaginary / y};
  }
  friend LOOPLIFT_ANYWHERE Complex operator*(Complex x, Complex y) {
    const auto [a, b] = x;
    const auto [c, d] = y;
    const Complex plain{a * c - b * d, a * d + b * c};
    if (!isNan(plain.real) || !isNan(plain.imaginary)) return plain;
    return {detail::recoveredProduct(a, b, c, d), detail::recoveredProduct(b, -a, c, d)};
  }
  friend LOOPLIFT_ANYWHERE Complex operator/(Complex x, Complex y) {
    return {detail::quotientPart(x.real, x.imaginary, y.real, y.imaginary),
            detail::quotientPart(x.imaginary, -x.real, y.real, y.imaginary)};
  }
  LOOPLIFT_ANYWHERE void operator+=(Complex y) { *this = *this + y; }
  LOOPLIFT_ANYWHERE void operator-=(Complex y) { *this = *this - y; }
  LOOPLIFT_ANYWHERE void operator*=(Complex y) { *this = *this * y; }
  LOOPLIFT_ANYWHERE void operator/=(Complex y) { *this = *this / y; }
  LOOPLIFT_ANYWHERE void operator*=(T y) { *this = *this * y; }
  LOOPLIFT_ANYWHERE void operator/=(T y) { *this = *this / y; }
};

template <class T> LOOPLIFT_ANYWHERE Complex<T> conjugate(Complex<T> z) {
  return {z.real, -z.imaginary};
}
template <class T> LOOPLIFT_ANYWHERE T cabs(Complex<T> z) { return hypot(z.real, z.imaginary); }
template <class T> LOOPLIFT_ANYWHERE T carg(Complex<T> z) { return atan2(z.imaginary, z.real); }

template <class T> LOOPLIFT_ANYWHERE Complex<T> cexp(Complex<T> z) {
  const T a = z.real;
  const T b = z.imaginary;
  const T size = exp(a);
  const auto turned = [&](T turn) {
    return isInfinite(size) ? detail::scaledByExp(a, turn) : size * turn;
  };
  return {isInfinite(a) && !isfinite(b) ? size : turned(cos(b)),
          b == 0 || (a == -T(INFINITY) && !isfinite(b)) ? copysign(T(0), b) : turned(sin(b))};
}

} // namespace looplift

#undef LOOPLIFT_SELDOM
