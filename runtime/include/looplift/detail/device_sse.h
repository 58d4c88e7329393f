/* The builtins behind SSE's intrinsics, for kernels. It is read as device_libc.h is. */

typedef float __looplift_ps __attribute__((__vector_size__(16)));
typedef double __looplift_pd __attribute__((__vector_size__(16)));
typedef int __looplift_si __attribute__((__vector_size__(16)));
typedef long long __looplift_di __attribute__((__vector_size__(16)));

/* `lane` gives each of the first `count` lanes, and the others are those of `rest`. */
#define __LOOPLIFT_LANES(type, name, parameters, rest, count, lane)                                \
  static __inline__ __looplift_##type __looplift_ia32_##name parameters {                          \
    __looplift_##type result = rest;                                                               \
    int k;                                                                                         \
    for (k = 0; k < count; ++k) result[k] = lane;                                                  \
    return result;                                                                                 \
  }
#define __LOOPLIFT_PAIRS(type, name, count, lane)                                                  \
  __LOOPLIFT_LANES(type, name, (__looplift_##type a, __looplift_##type b), a, count, lane)
#define __LOOPLIFT_MASK(type, name, test)                                                          \
  static __inline__ __looplift_##type __looplift_ia32_cmp##name##type(__looplift_##type a,         \
                                                                      __looplift_##type b) {       \
    return (__looplift_##type)(test);                                                              \
  }
#define __LOOPLIFT_REALS(type, scalar, count)                                                      \
  __LOOPLIFT_PAIRS(type, min##type, count, a[k] < b[k] ? a[k] : b[k])                              \
  __LOOPLIFT_PAIRS(type, max##type, count, a[k] > b[k] ? a[k] : b[k])                              \
  __LOOPLIFT_PAIRS(type, min##scalar, 1, a[k] < b[k] ? a[k] : b[k])                                \
  __LOOPLIFT_PAIRS(type, max##scalar, 1, a[k] > b[k] ? a[k] : b[k])                                \
  __LOOPLIFT_MASK(type, eq, a == b)                                                                \
  __LOOPLIFT_MASK(type, lt, a < b)                                                                 \
  __LOOPLIFT_MASK(type, le, a <= b)                                                                \
  __LOOPLIFT_MASK(type, neq, a != b)                                                               \
  __LOOPLIFT_MASK(type, nlt, ~(a < b))                                                             \
  __LOOPLIFT_MASK(type, nle, ~(a <= b))                                                            \
  __LOOPLIFT_MASK(type, ord, (a == a) & (b == b))                                                  \
  __LOOPLIFT_MASK(type, unord, (a != a) | (b != b))                                                \
  __LOOPLIFT_LANES(type, shuf##type, (__looplift_##type a, __looplift_##type b, int picks), a,     \
                   count,                                                                          \
                   2 * k < count ? a[picks >> k * count / 2 & (count - 1)]                         \
                                 : b[picks >> k * count / 2 & (count - 1)])                        \
  static __inline__ int __looplift_ia32_movmsk##type(__looplift_##type a) {                        \
    int k, signs = 0;                                                                              \
    for (k = 0; k < count; ++k) signs |= (__builtin_signbit(a[k]) != 0) << k;                      \
    return signs;                                                                                  \
  }
#define __LOOPLIFT_TO_INTS(name, type, count, round)                                               \
  __LOOPLIFT_LANES(si, name, (__looplift_##type a), {0}, count,                                    \
                   __builtin_fabs(round(a[k])) < 2147483648.0 ? (int)round(a[k])                   \
                                                              : -2147483647 - 1)
#define __LOOPLIFT_SHIFT(type, name, count, lane)                                                  \
  __LOOPLIFT_LANES(type, name, (__looplift_##type a, unsigned bits), a, count, lane)

/* clang-format off */
__LOOPLIFT_REALS(ps, ss, 4)
__LOOPLIFT_REALS(pd, sd, 2)
__LOOPLIFT_LANES(ps, rcpps, (__looplift_ps a), a, 4, 1 / a[k])
__LOOPLIFT_LANES(ps, rsqrtps, (__looplift_ps a), a, 4, 1 / __builtin_sqrtf(a[k]))
__LOOPLIFT_LANES(ps, cvtpd2ps, (__looplift_pd a), {0}, 2, (float)a[k])
__LOOPLIFT_TO_INTS(cvttps2dq, ps, 4, __builtin_trunc)
__LOOPLIFT_TO_INTS(cvtps2dq, ps, 4, __builtin_rint)
__LOOPLIFT_TO_INTS(cvttpd2dq, pd, 2, __builtin_trunc)
__LOOPLIFT_TO_INTS(cvtpd2dq, pd, 2, __builtin_rint)
__LOOPLIFT_LANES(si, pshufd, (__looplift_si a, int picks), a, 4, a[picks >> 2 * k & 3])
__LOOPLIFT_LANES(di, pmuludq128, (__looplift_si a, __looplift_si b), {0}, 2,
                 (unsigned long)(unsigned)a[2 * k] * (unsigned)b[2 * k])
__LOOPLIFT_SHIFT(si, pslldi128, 4, bits > 31 ? 0 : (unsigned)a[k] << bits)
__LOOPLIFT_SHIFT(si, psrldi128, 4, bits > 31 ? 0 : (unsigned)a[k] >> bits)
__LOOPLIFT_SHIFT(si, psradi128, 4, a[k] >> (bits > 31 ? 31 : bits))
__LOOPLIFT_SHIFT(di, psllqi128, 2, bits > 63 ? 0 : (unsigned long)a[k] << bits)
__LOOPLIFT_SHIFT(di, psrlqi128, 2, bits > 63 ? 0 : (unsigned long)a[k] >> bits)
/* clang-format on */
