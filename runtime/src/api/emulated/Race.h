// Two blocks of one kernel, run as if at once: neither sees the plain stores of the other.
#pragma once

#include "region/RegionState.h"

namespace looplift {

class Race {
public:
  /// Takes note of the arrays that the region writes, as far as they are small.
  explicit Race(const Region::State &state);

  /// Both blocks see these bytes.
  void share(const void *target, std::size_t bytes);
  /// Sets aside what the first block has stored.
  void beginSecondBlock();
  /// Puts it back, where the second has stored nothing new.
  void finish();

private:
  struct Array {
    Interval memory;
    /// The bytes of an element, which is stored whole.
    std::size_t unit;
    PrivateVector<char> atStart{};
    PrivateVector<char> afterFirst{};
    /// The bytes that the first block has updated atomically.
    PrivateVector<bool> isShared{};
  };

  PrivateVector<Array> arrays_;
};

} // namespace looplift
