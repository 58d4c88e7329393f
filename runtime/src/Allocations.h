// The extents of the program's heap blocks, mappings, globals and stack arrays.
#pragma once

#include "IntervalSet.h"

#include <optional>

namespace looplift {

/// While one lives, this thread's allocations are the runtime's own and are not tracked.
class Untracked {
public:
  Untracked() : outer_(inside_) { inside_ = true; }
  Untracked(const Untracked &) = delete;
  Untracked &operator=(const Untracked &) = delete;
  ~Untracked() { inside_ = outer_; }
  static bool inside() { return inside_; }

private:
  static inline thread_local bool inside_ = false;
  bool outer_;
};

namespace allocations {

/// Records a block, in place of any whose release went unseen.
void add(Interval block);
/// Forgets the blocks that overlap `range`, and drops their mirrors.
void remove(Interval range);
std::optional<Interval> find(Address inside);
/// Notes that the block at `first` has a mirror, which must go when the block does.
void markMirrored(Address first);

long pushStack(Interval array);
void popStack(long depth);

/// Copies from an address that the program might never have read. False if it is not readable.
bool tryRead(void *value, Address from, std::size_t bytes);
/// The same, for a page that is known to be readable.
void readUnchecked(void *value, Address from, std::size_t bytes);

} // namespace allocations
} // namespace looplift
