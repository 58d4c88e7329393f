// The device's copy of one piece of host memory, and which side holds the current values.
// The runtime's lock is held.
#pragma once

#include "memory/host/Allocations.h"
#include "memory/host/Pages.h"
#include "memory/mirrors/Account.h"
#include "memory/mirrors/Pool.h"
#include "memory/mirrors/RecentWrites.h"
#include "support/IntervalSet.h"

#include <array>
#include <atomic>

namespace looplift {

struct Mirror {
  /// A host copy of bytes that the device holds, but that no guard watches.
  struct Shadow {
    Interval range;
    PrivateVector<char> bytes;

    char *at(Address address) { return bytes.data() + (address - range.first); }
  };

  /// The bytes that the buffer has room for, which hold the allocation.
  Interval host;
  Allocation allocation;
  /// The pages that it may guard. If there are any, it learns when its memory is freed.
  Interval guardable;
  /// The program cannot write those pages, so they need no guard to stay current.
  bool isConstant = false;
  /// Its bounds are not those of one object.
  bool mayHoldOthers = false;
  /// It is the program's own device memory, with no host side.
  bool adopted = false;
  /// It has been inaccessible ever since it was allocated.
  bool isUntouched = false;
  /// It was freed before, and its pages went back to the system then.
  bool isRecycled = false;
  /// The `deviceptr` clauses that keep it adopted.
  int clauses = 0;

  /// Null for a block that holds no values yet.
  Pool::Buffer buffer;
  /// The buffer has this many more bytes on each side.
  std::size_t redzoneBytes = 0;
  /// Pages whose device copy is current. They are at most readable.
  IntervalSet onDevice;
  /// Pages whose host copy is out of date: a subset of `onDevice`. They are inaccessible.
  IntervalSet staleOnHost;
  /// Keyed by end, like the next.
  PrivateMap<Address, Shadow> shadows;
  /// Scalars on stale pages that launchers have read, and no kernel has written since.
  PrivateMap<Address, Shadow> loaded;

  /// What the last region called it. A copy, since that code may be unloaded.
  std::array<char, 64> name{};
  unsigned long lastUse = 0;
  /// The host's reads and writes that needed work since the device last used the mirror.
  std::array<unsigned, 2> misses{};
  /// The same for the scalars that launchers have read from the device.
  unsigned singleLoads = 0;
  /// While the program holds its device address, it is not evicted.
  int borrowers = 0;

  /// The loops that pay if the host wants the results, and if it spoils what has been uploaded.
  Account *writer = nullptr;
  Account *uploader = nullptr;
  /// Bytes that have gone up, and that no loop has been charged for.
  std::size_t uploadedBytes = 0;
  /// Seconds that small loops have lost by following it, less what large ones have gained since.
  double loss = 0;

  RecentWrites writes;
  /// No later step uses the buffer for pages that are not on the device.
  device::Step vacated = 0;
  /// So many more writes end in a mark, since a download has come after other steps.
  int writesToMark = 0;

  /// No two mirrors overlap in this.
  Interval span() const { return host | guardable; }
  /// Keeps the host's alignment. `address` need not lie inside the mirror.
  char *deviceAddress(Address address) const {
    return pointerTo(addressOf(buffer.memory) + redzoneBytes + host.first % 16 +
                     (address - host.first));
  }
  void rename(const char *text);

  /// Makes the device's copy current in the pages around `range` and guards them, except where
  /// they are pinned. The bytes in `overwritten` are not uploaded.
  void guard(Interval range, pages::State state, Interval overwritten = {});
  /// Gives a block to the device as it is allocated, when nothing can have pinned it.
  void guardNewBlock();
  /// Makes pages accessible, with their current values.
  void open(Interval range, HostAccess access);
  /// Makes pages writable, with any values.
  void discard(Interval range);
  /// The pages to open for an access. They grow with each miss, so that a walk takes few faults.
  Interval windowAround(Interval range, HostAccess access);
  /// What a download of the range must wait for.
  device::Step stepBeforeDownload(Interval range);
  /// Code that the runtime cannot see has replaced its memory.
  bool hasVanished() const;

  /// Separate runs of guarded pages in all mirrors. Each takes up to two of the system's mappings.
  static inline std::atomic<std::size_t> guardedRuns = 0;
  /// The stale ones among them. Both may be read without the lock.
  static inline std::atomic<std::size_t> staleRuns = 0;

private:
  void guardFree(Interval pages, pages::State state, Interval overwritten);
  void download(Interval pages, pages::State state);
  void record(Interval pages, pages::State state);
  void chargeForUpload(Interval pages);
};

/// The shadow that holds all of a range, or null.
Mirror::Shadow *shadowOf(PrivateMap<Address, Mirror::Shadow> &shadows, Interval range);
void eraseShadows(PrivateMap<Address, Mirror::Shadow> &shadows, Interval range);

} // namespace looplift
