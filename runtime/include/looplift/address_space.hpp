// The memory that a general loop reaches through pointers. Pointers keep their host values, and
// kernels translate them through a table of windows.
//
// A launch is a transaction. What it may write is saved first. If an iteration meets an address
// that the table lacks, or anything else that the device cannot do, all writes are undone. The
// launcher then starts again with a larger table, or leaves the loop to the host.
#pragma once

#include "looplift/detail/iteration.hpp"
#include "looplift/detail/symbol.h"

namespace looplift {

/// What an attempt returns if it is to be made again.
constexpr int again = -1;

template <class Attempt> int untilSettled(const Attempt &attempt) {
  int status = again;
  while (status == again) status = Attempt(attempt)();
  return status;
}

inline const void *pointerAt(long address) {
  return reinterpret_cast<const void *>(address); // NOLINT(performance-no-int-to-ptr)
}

struct Needs {
  /// Iterations that can run at once.
  double iterations;
  /// It has functions that are not inlined.
  bool stack = false;
};

class AddressSpace {
public:
  explicit AddressSpace(Region &region) : region_(region) {}
  AddressSpace(const AddressSpace &) = delete;
  AddressSpace &operator=(const AddressSpace &) = delete;
  ~AddressSpace();

  /// In place of Region::start.
  bool start(Cost cost, Needs needs);
  const detail::SpaceView &view() const { return view_; }
  /// Waits for the kernel, and prints what it has printed. False if its writes have been undone.
  bool commit();
  /// After a failed commit: the launcher is to start again, with a new region.
  bool retries() const;

private:
  class Transaction;

  Region &region_;

  detail::SpaceView view_{};
  Transaction *transaction_ = nullptr;
};

} // namespace looplift
