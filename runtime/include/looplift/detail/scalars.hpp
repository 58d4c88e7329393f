// Scalars that kernels assign, and the ways in which iterations combine into them.
#pragma once

#include "looplift/detail/complex.hpp"

#include <limits>
#include <type_traits>

namespace looplift {

/// A kernel's view of a Scalar. The value travels with the launch unless it is on the device.
template <class T> struct Cell {
  T *slot;
  T value;
  bool inSlot;

  __device__ T get() const { return inSlot ? *slot : value; }
  __device__ void set(T newValue) const { *slot = newValue; }
};

/// A scalar that stays on the device from one kernel to the next, until the host asks for it.
template <class T> class Scalar {
public:
  explicit Scalar(Region &region, T value = {})
      : region_(region), cell_{static_cast<T *>(region.scalarSlot()), value, false} {}
  Scalar(const Scalar &) = delete;
  Scalar &operator=(const Scalar &) = delete;
  ~Scalar() { region_.releaseScalarSlot(); }

  T get() {
    if (cell_.inSlot) region_.readScalar(&cell_.value, cell_.slot, sizeof(T));
    cell_.inSlot = false;
    return cell_.value;
  }
  void set(T value) { cell_ = {cell_.slot, value, false}; }

  /// For a kernel that only reads it.
  Cell<T> in() const { return cell_; }
  /// For a kernel that is certain to set it.
  Cell<T> inOut() {
    const Cell<T> before = cell_;
    cell_.inSlot = true;
    region_.scalarChanges(cell_.slot, sizeof(T));
    return before;
  }

private:
  Region &region_;
  Cell<T> cell_;
};

// A reduction has a partial result of type Value, its `identity`, a way to `combine` two, and a
// way to `apply` the total to the variable's earlier value.

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LOOPLIFT_REDUCTION(Name, start, combined)                                                  \
  template <class T> struct Name {                                                                 \
    using Value = T;                                                                               \
    using Result = T;                                                                              \
    static LOOPLIFT_ANYWHERE T identity() { return start; }                                        \
    static LOOPLIFT_ANYWHERE T combine(T a, T b) { return static_cast<T>(combined); }              \
    static LOOPLIFT_ANYWHERE T apply(T earlier, T total) { return combine(earlier, total); }       \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace detail {

template <class T> using Limits = std::numeric_limits<T>;
template <class T>
inline constexpr T highest = Limits<T>::has_infinity ? Limits<T>::infinity() : Limits<T>::max();
template <class T>
inline constexpr T lowest = Limits<T>::has_infinity ? -Limits<T>::infinity() : Limits<T>::min();

/// Partial results may overflow where the sequential ones do not; unsigned ones wrap back.
template <class T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, unsigned long, T>;

} // namespace detail

// Adding -0.0 changes nothing, not even the sign of a zero.
LOOPLIFT_REDUCTION(Sum, -T{}, detail::Wrapping<T>(a) + detail::Wrapping<T>(b));
LOOPLIFT_REDUCTION(Product, T{1}, detail::Wrapping<T>(a) * detail::Wrapping<T>(b));
LOOPLIFT_REDUCTION(Min, detail::highest<T>, b < a ? b : a);
LOOPLIFT_REDUCTION(Max, detail::lowest<T>, b > a ? b : a);
LOOPLIFT_REDUCTION(MinOrNan, detail::highest<T>, minOrNan(a, b));
LOOPLIFT_REDUCTION(MaxOrNan, detail::lowest<T>, maxOrNan(a, b));
LOOPLIFT_REDUCTION(FMin, T(NAN), fmin(a, b));
LOOPLIFT_REDUCTION(FMax, T(NAN), fmax(a, b));
LOOPLIFT_REDUCTION(BitAnd, T(-1), a &b);
LOOPLIFT_REDUCTION(BitOr, 0, a | b);
LOOPLIFT_REDUCTION(BitXor, 0, a ^ b);
LOOPLIFT_REDUCTION(And, 1, a &&b);
LOOPLIFT_REDUCTION(Or, 0, a || b);
#undef LOOPLIFT_REDUCTION

/// The value offered with the best key; of equal keys, that with the lowest rank.
template <class T, class Key, bool Greatest> struct Best {
  using Result = T;
  struct Value {
    Key key;
    long rank;
    T value;
    bool isSet;

    LOOPLIFT_ANYWHERE void update(Key newKey, long newRank, T newValue) {
      const bool stays = isSet & (key == newKey ? rank < newRank : (key > newKey) == Greatest);
      key = stays ? key : newKey;
      rank = stays ? rank : newRank;
      value = stays ? value : newValue;
      isSet = true;
    }
  };

  static LOOPLIFT_ANYWHERE Value identity() { return {}; }
  static LOOPLIFT_ANYWHERE Value combine(Value a, Value b) {
    if (!a.isSet || !b.isSet) return a.isSet ? a : b;
    if (a.key == b.key) return a.rank < b.rank ? a : b;
    return (a.key > b.key) == Greatest ? a : b;
  }
  static LOOPLIFT_ANYWHERE T apply(T earlier, Value best) {
    return best.isSet ? best.value : earlier;
  }
};

template <class T, class Key> using ArgMax = Best<T, Key, true>;
template <class T, class Key> using ArgMin = Best<T, Key, false>;

/// A reduction and the scalar that takes its result.
template <class Operation> struct Into {
  Cell<typename Operation::Result> cell;
  __device__ void finish(typename Operation::Value total) const {
    cell.set(Operation::apply(cell.get(), total));
  }
};

} // namespace looplift
