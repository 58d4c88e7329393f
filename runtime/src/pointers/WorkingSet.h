// The memory that a site's kernels have reached through pointers, and what else they have needed.
// The runtime's lock is held.
#pragma once

#include "looplift/address_space.hpp"
#include "region/RegionState.h"

namespace looplift {

struct WorkingSet {
  /// An address that a kernel has used. It stands for what lies around it.
  struct Witness {
    Address address;
    /// The launches that last read and wrote there, or zero.
    long read;
    long written;
    /// No launch has had it yet.
    bool isNew = true;
  };

  /// Declares a window for each witness that is recent, and drops the others. The two lists then
  /// run side by side.
  void declare(Region::State &state);
  /// False if the device can never reach the address in this way.
  bool add(Region::State &state, Address address, bool writes);

  PrivateVector<Witness> witnesses;
  /// Counts those that ran to their end.
  long launch = 1;
  /// Of this launch so far.
  int retries = 0;
  bool hasWarned = false;

  /// Of one iteration's heap, and the most for all that run at once.
  std::size_t chunkBytes = 0;
  std::size_t heapBytes = 0;
  std::size_t printedBytes = 0;
  std::size_t stackBytes = 0;

  /// The table as the device has it.
  PrivateVector<detail::MappedWindow> table;
  Pool::Buffer buffer;
  int generation = 0;
};

} // namespace looplift
