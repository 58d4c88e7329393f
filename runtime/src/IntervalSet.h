// Sets of addresses, kept as disjoint ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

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
    return {addressOf(first), addressOf(first) + bytes};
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

class IntervalSet {
public:
  bool empty() const { return ends_.empty(); }

  bool covers(Interval range) const {
    if (range.empty()) return true;
    const auto next = firstReaching(range.end);
    return next != ends_.end() && next->first <= range.first;
  }

  bool overlaps(Interval range) const {
    if (range.empty()) return false;
    const auto next = firstReaching(range.first + 1);
    return next != ends_.end() && next->first < range.end;
  }

  std::size_t size() const {
    std::size_t total = 0;
    for (const auto &[first, end] : ends_) total += end - first;
    return total;
  }

  void add(Interval range) {
    if (range.empty()) return;
    auto next = firstReaching(range.first);
    if (next != ends_.end() && Interval{next->first, next->second}.contains(range)) return;
    while (next != ends_.end() && next->first <= range.end) {
      range = range | Interval{next->first, next->second};
      next = ends_.erase(next);
    }
    ends_.emplace_hint(next, range.first, range.end);
  }

  void remove(Interval range) {
    if (range.empty()) return;
    for (auto next = firstReaching(range.first + 1);
         next != ends_.end() && next->first < range.end;) {
      const Interval old{next->first, next->second};
      next = ends_.erase(next);
      if (old.first < range.first) ends_.emplace(old.first, range.first);
      if (range.end < old.end) ends_.emplace(range.end, old.end);
    }
  }

  /// The parts of `range` that are in the set, in order.
  std::vector<Interval> within(Interval range) const {
    std::vector<Interval> parts;
    if (range.empty()) return parts;
    for (auto next = firstReaching(range.first + 1); next != ends_.end() && next->first < range.end;
         ++next)
      parts.push_back(range & Interval{next->first, next->second});
    return parts;
  }

  /// The parts of `range` that are not in the set, in order.
  std::vector<Interval> missing(Interval range) const {
    std::vector<Interval> gaps;
    for (const Interval part : within(range)) {
      if (range.first < part.first) gaps.push_back({range.first, part.first});
      range.first = part.end;
    }
    if (!range.empty()) gaps.push_back(range);
    return gaps;
  }

private:
  std::map<Address, Address>::const_iterator firstReaching(Address address) const {
    auto next = ends_.upper_bound(address);
    return next != ends_.begin() && std::prev(next)->second >= address ? std::prev(next) : next;
  }

  std::map<Address, Address> ends_;
};

} // namespace looplift
