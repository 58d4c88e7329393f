// Device copies of host allocations, and which side holds the current value of each byte.
#pragma once

#include "Allocations.h"
#include "Pool.h"

#include <array>
#include <mutex>
#include <string>

namespace looplift {

/// Objects below this size never stay on the device, so host code needs no hooks for them.
/// The translator relies on the same figure.
constexpr std::size_t smallestResident = 256;

struct Mirror {
  Interval host;
  Pool::Buffer buffer;
  /// The buffer has this many more bytes on each side.
  std::size_t guardBytes = 0;
  /// What the last region called it. A copy, since that code may be unloaded.
  std::string name;
  /// Bytes whose device copy is current.
  IntervalSet onDevice;
  /// Bytes whose host copy is out of date: a subset of `onDevice`.
  IntervalSet staleOnHost;
  unsigned long lastUse = 0;
  /// Host accesses that needed work since the device last used the mirror.
  unsigned misses = 0;
  /// While the program holds its device address, it is not evicted.
  int borrowers = 0;
  /// It is the program's own device memory, with no host side.
  bool adopted = false;
  bool markedForReads = false;
  bool markedForWrites = false;

  /// Keeps the host's alignment. `address` need not lie inside the mirror.
  char *deviceAddress(Address address) const {
    return pointerTo(addressOf(buffer.memory) + guardBytes + host.first % 16 +
                     (address - host.first));
  }
};

enum class HostAccess { Read, Write };

/// A quick test without the lock. False means that the access needs no work.
bool mayNeedTransfer(Interval range, HostAccess access);

class Mirrors {
public:
  /// Starts the device on first use. Returns null, or why it cannot be used.
  const char *startDevice();
  bool deviceStarted() const { return started_; }
  bool deviceRunning() const { return started_ && !obstacle(); }

  /// Begins a region: mirrors that it obtains are not evicted until the next one.
  void beginRegion() { ++clock_; }
  Mirror *find(Address inside);
  /// The mirror of an allocation, made if need be. Null if the device has no room.
  Mirror *obtain(Interval allocation);
  /// Makes a mirror of device memory itself. False if that overlaps another.
  bool adopt(Interval memory);
  /// Gives a mirror its buffer. False if the device has no room.
  bool reserve(Mirror &mirror);
  /// Evicts mirrors that the running region does not use, as far as needed.
  Pool::Buffer take(std::size_t bytes);
  void give(Pool::Buffer buffer) { pool_.give(buffer); }

  void toDevice(Mirror &mirror, Interval range, const char *name);
  void wroteOnDevice(Mirror &mirror, Interval range);
  void toHost(Mirror &mirror, Interval range, HostAccess access);
  /// Prepares a host access to any memory. Repeated small accesses fetch ever more around them.
  void toHost(Interval range, HostAccess access);
  /// Prepares host accesses to the whole of each mirror that overlaps `range`.
  void wholeToHost(Interval range, HostAccess access);
  /// The host is about to replace these bytes, so what the device made of them is not fetched.
  void overwriteOnHost(Interval range);
  /// Mirrors a block with no values yet, if one of its size was a temporary of kernels, so that
  /// it needs no upload.
  void expect(Interval block);
  /// Forgets the mirrors of freed memory.
  void drop(Interval range);
  /// Gives a mirror's buffer back without reading it.
  void discard(Mirror &mirror);

  void wait();
  /// Notes work that `wait` must see out.
  void issued() { busy_ = true; }

  /// Memory for the partial results and scalars of the running region.
  char *workspace() const { return workspace_; }
  static constexpr std::size_t scalarBytes = 1 << 16;

private:
  friend class LockedMirrors;
  void close(const char *reason);
  /// Null, or why the device cannot be used.
  const char *obstacle() const;

  /// Keyed by end, so that upper_bound finds the mirror around an address.
  std::map<Address, Mirror> mirrors_;
  /// Of the latest blocks that were freed with results that the host never fetched.
  std::array<std::size_t, 64> temporarySizes_{};
  std::size_t temporaries_ = 0;
  Pool pool_;
  std::mutex mutex_;
  char *workspace_ = nullptr;
  const char *unusable_ = nullptr;
  unsigned long clock_ = 0;
  bool started_ = false;
  bool busy_ = false;
};

/// The only way to the mirrors: holds the runtime's lock while it lives. They nest, since an
/// error handler may call exit.
class LockedMirrors {
public:
  LockedMirrors();
  LockedMirrors(const LockedMirrors &) = delete;
  LockedMirrors &operator=(const LockedMirrors &) = delete;
  ~LockedMirrors();
  Mirrors *operator->() const { return &mirrors_; }

private:
  Untracked untracked_;
  Mirrors &mirrors_;
};

/// Makes all data come home before the device shuts down at exit.
void keepDataForExit();

} // namespace looplift
