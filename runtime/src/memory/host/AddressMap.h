// One byte for each granule of the address space, which threads read and write without a lock.
#pragma once

#include "support/Interval.h"
#include "support/KernelCall.h"

#include <array>
#include <atomic>
#include <optional>

namespace looplift {

/// A granule has 2^Shift bytes, and a leaf, which is mapped at its first store, covers
/// 2^LeafShift. It must have static storage, so that the leaves start as null.
template <int Shift, int LeafShift> class AddressMap {
public:
  using Byte = unsigned char;
  static constexpr Address granuleBytes = Address{1} << Shift;

  /// Null if nothing near the address was ever stored.
  Byte *find(Address address) const {
    Byte *leaf = leafOf(address).load(std::memory_order_acquire);
    return leaf ? leaf + indexOf(address) : nullptr;
  }

  /// Null if the system has no memory. A word may be stored there even at the end of a leaf.
  Byte *make(Address address) {
    if (Byte *entry = find(address)) return entry;
    constexpr std::size_t bytes = (leafSpan >> Shift) + pageBytes;
    auto *leaf = static_cast<Byte *>(mapPages(bytes));
    if (!leaf) return nullptr;
    kernelCall(SYS_madvise, leaf, bytes, MADV_NOHUGEPAGE);
    if (Byte *none = nullptr; !leafOf(address).compare_exchange_strong(none, leaf))
      kernelCall(SYS_munmap, leaf, bytes);
    return find(address);
  }

  /// False if the system has no memory.
  bool fill(Interval range, Byte value) {
    for (Address at = range.first; at < range.end; at = roundDown(at, leafSpan) + leafSpan) {
      Byte *first = value == 0 ? find(at) : make(at);
      if (!first && value != 0) return false;
      const Address last = std::min(range.end - 1, at | (leafSpan - 1));
      if (first) store(first, first + (indexOf(last) - indexOf(at)) + 1, value);
    }
    return true;
  }

  /// The last granule in the range whose byte has any of these bits.
  [[gnu::no_sanitize("thread")]] std::optional<Address> last(Interval range, Byte bits) const {
    using Word [[gnu::may_alias]] = std::uint64_t;
    constexpr long wordBytes = sizeof(Word);
    const Word mask = bits * (~Word{0} / 0xff);
    for (Address end = std::min(range.end, addressSpace); end > range.first;
         end = roundDown(end - 1, leafSpan)) {
      const Address base = roundDown(end - 1, leafSpan);
      const Byte *leaf = find(base);
      if (!leaf) continue;
      const long least = indexOf(std::max(range.first, base));
      for (long index = indexOf(end - 1); index >= least; --index) {
        while (index % wordBytes == wordBytes - 1 && index - wordBytes >= least &&
               (reinterpret_cast<const volatile Word *>(leaf)[index / wordBytes] & mask) == 0)
          index -= wordBytes;
        if ((static_cast<const volatile Byte *>(leaf)[index] & bits) != 0)
          return base + index * granuleBytes;
      }
    }
    return std::nullopt;
  }

private:
  static constexpr Address addressSpace = Address{1} << 48;
  static constexpr Address leafSpan = Address{1} << LeafShift;

  [[gnu::no_sanitize("thread")]] static void store(Byte *first, const Byte *end, Byte value) {
    for (volatile Byte *entry = first; entry < end; ++entry) *entry = value;
  }
  static long indexOf(Address address) { return static_cast<long>(address % leafSpan >> Shift); }
  std::atomic<Byte *> &leafOf(Address address) const {
    return leaves_[address % addressSpace / leafSpan];
  }

  mutable std::array<std::atomic<Byte *>, addressSpace / leafSpan> leaves_;
};

} // namespace looplift
