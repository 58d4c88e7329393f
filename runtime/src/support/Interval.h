// Ranges of addresses.
#pragma once

#include <algorithm>
#include <cstdint>

namespace looplift {

using Address = std::uintptr_t;

inline Address addressOf(const volatile void *pointer) {
  return reinterpret_cast<Address>(pointer);
}
// NOLINTNEXTLINE(performance-no-int-to-ptr): ranges of unrelated objects must be comparable.
inline char *pointerTo(Address address) { return reinterpret_cast<char *>(address); }

struct Interval {
  Address first = 0;
  Address end = 0;

  static Interval at(const volatile void *first, std::size_t bytes) {
    return at(addressOf(first), bytes);
  }
  /// It ends with the address space, if not before.
  static Interval at(Address first, std::size_t bytes) {
    return {first, first + std::min(bytes, ~first)};
  }
  bool empty() const { return first >= end; }
  std::size_t size() const { return empty() ? 0 : end - first; }
  bool contains(Address address) const { return first <= address && address < end; }
  bool contains(Interval other) const { return first <= other.first && other.end <= end; }
  bool overlaps(Interval other) const { return !(*this & other).empty(); }
  Interval operator&(Interval other) const {
    return {std::max(first, other.first), std::min(end, other.end)};
  }
  /// The smallest interval that holds both.
  Interval operator|(Interval other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(first, other.first), std::max(end, other.end)};
  }
  bool operator==(const Interval &) const = default;
};

constexpr Interval allMemory{0, ~Address{0}};

/// Pages are guarded only where the system's are this large.
constexpr Address pageBytes = 4096;
constexpr Address hugePageBytes = 2 << 20;

constexpr Address roundDown(Address address, Address unit) { return address / unit * unit; }
constexpr Address roundUp(Address address, Address unit) {
  return roundDown(address + unit - 1, unit);
}

/// The pages that hold any of a range, and those that lie wholly in it.
inline Interval pagesAround(Interval range) {
  if (range.empty()) return {};
  return {roundDown(range.first, pageBytes),
          roundUp(std::min(range.end, allMemory.end - pageBytes), pageBytes)};
}
inline Interval pagesWithin(Interval range) {
  const Interval pages{roundUp(range.first, pageBytes), roundDown(range.end, pageBytes)};
  return pages.empty() || range.empty() ? Interval{} : pages;
}

} // namespace looplift
