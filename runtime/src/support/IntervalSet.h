// Sets of addresses, kept as disjoint ranges.
#pragma once

#include "support/Interval.h"
#include "support/PrivateHeap.h"

namespace looplift {

using Intervals = PrivateVector<Interval>;

class IntervalSet {
public:
  bool empty() const { return ends_.empty(); }
  std::size_t ranges() const { return ends_.size(); }
  /// The least address. The set must not be empty.
  Address first() const { return ends_.begin()->first; }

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
  Intervals within(Interval range) const {
    Intervals parts;
    if (range.empty()) return parts;
    for (auto next = firstReaching(range.first + 1); next != ends_.end() && next->first < range.end;
         ++next)
      parts.push_back(range & Interval{next->first, next->second});
    return parts;
  }

  /// The parts of `range` that are not in the set, in order.
  Intervals missing(Interval range) const {
    Intervals gaps;
    for (const Interval part : within(range)) {
      if (range.first < part.first) gaps.push_back({range.first, part.first});
      range.first = part.end;
    }
    if (!range.empty()) gaps.push_back(range);
    return gaps;
  }

private:
  PrivateMap<Address, Address>::const_iterator firstReaching(Address address) const {
    auto next = ends_.upper_bound(address);
    return next != ends_.begin() && std::prev(next)->second >= address ? std::prev(next) : next;
  }

  PrivateMap<Address, Address> ends_;
};

} // namespace looplift
