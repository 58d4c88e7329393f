// The extents of the program's heap blocks, mappings, globals and stack arrays.
#pragma once

#include "support/Interval.h"

#include <optional>

namespace looplift {

struct Allocation {
  enum Kind : unsigned char {
    Heap,
    Global,
    StackArray,
    /// A private mapping.
    Mapping,
    /// The allocation was not seen, but a loop or a pragma shows that the program owns these bytes.
    Lent,
    /// It must not be guarded: other processes see it, or it may hold more than the array.
    Unguarded,
  };

  Interval extent;
  Kind kind = Unguarded;
  /// Nothing else lies on its first page or its last.
  bool ownsPages = false;

  /// The pages that hold nothing else.
  Interval pages() const {
    return kind == Unguarded ? Interval{} : ownsPages ? pagesAround(extent) : pagesWithin(extent);
  }
};

namespace allocations {

/// Records a global or a mapping, in place of whatever was there.
void add(Allocation allocation);
/// The same for a mapping whose address the program chose. It may be a piece of one array with the
/// mappings beside it, so they become one. Returns the whole.
Interval join(Allocation mapping);
/// Forgets the parts of mappings that lie in `range`, and the globals.
void remove(Interval range);
/// Forgets all of whatever overlaps it.
void removeWhole(Interval range);
/// Forgets the globals for which `gone` holds.
void removeGlobals(bool (*gone)(Address));
std::optional<Allocation> findListed(Address inside);
/// This also knows heap blocks. It knows only this thread's stack arrays.
std::optional<Allocation> find(Address inside);
/// Bounds an object that was not recorded, by the symbol tables or by the live part of this
/// thread's stack, which lies above `frame`.
std::optional<Allocation> bound(Address inside, const void *frame);

/// Copies from an address that the program might never have read. False if it is not readable.
bool tryRead(void *value, Address from, std::size_t bytes);
/// The same at the cost of a system call, but safe in a signal handler.
bool tryReadUnknown(void *value, Address from, std::size_t bytes);

} // namespace allocations
} // namespace looplift
