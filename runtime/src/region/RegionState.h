// What a region has declared and acquired so far.
#pragma once

#include "device/Activity.h"
#include "looplift/region.hpp"
#include "memory/mirrors/DeviceAccess.h"
#include "memory/mirrors/Lock.h"
#include "placement/History.h"
#include "region/Verify.h"

#include <array>
#include <functional>
#include <memory_resource>
#include <span>

namespace looplift {

/// One call of Region::uses.
struct ArrayUse {
  /// The launcher's pointer variable. Uses that share it are of one array.
  void *variable;
  Address base;
  const char *name;
  unsigned use;
  long unit;
  std::span<Dimension> dimensions;
  ValueType type{};
  /// The bytes that may be touched, and what is known of their allocation. Both are empty for no
  /// access.
  Interval range{};
  Allocation allocation{};
  Mirror *mirror = nullptr;

  bool writes() const { return (use & (Writes | Overwrites)) != 0; }
};

/// Memory that kernels reach through pointers.
struct Reached {
  Interval range;
  Allocation allocation;
  bool writes = false;
  Mirror *mirror = nullptr;
};

/// A try to move one run of a loop, which a launcher hands on to its alternative.
struct Attempt {
  /// Of the first launcher, under `auto`.
  History *history = nullptr;
  double since = 0;
  /// Why that declined, if the cost does not say it all.
  const char *reason = nullptr;
  /// See History. It is known ahead for rows that lie apart.
  double windowSeconds = 0;
  bool isHandedOn = false;
};

/// A region that is refused early takes neither the lock nor heap memory.
struct Region::State {
  explicit State(Site &site) : site(site) {}

  /// Takes the runtime's lock on first use, and holds it until the region ends.
  Mirrors &mirrors() {
    if (!lock) lock.emplace();
    return **lock;
  }

  double workOfLaunch() const { return cost.work / std::max(cost.launches, 1.0); }
  Account *account() const { return history ? &history->copies : nullptr; }

  Site &site;
  Cost cost{};
  /// Null until it is needed.
  History *history = nullptr;
  /// Set if the run on the device is timed.
  std::optional<double> launchedAt;
  std::optional<LockedMirrors> lock;
  std::array<std::byte, 4096> storage;
  std::pmr::monotonic_buffer_resource arena{storage.data(), storage.size(),
                                            std::pmr::new_delete_resource()};

  std::pmr::vector<ArrayUse> uses{&arena};
  /// In the order of their addresses.
  std::pmr::vector<Reached> reached{&arena};
  /// These two hold the index of a use.
  std::pmr::vector<std::pair<std::size_t, Pick>> picks{&arena};
  std::pmr::vector<std::pair<std::size_t, Interval>> writtenFields{&arena};
  std::pmr::vector<Interval> loads{&arena};
  /// Takes the loads after `start`, while a list of products is filled.
  std::optional<std::vector<Interval>> listLoads;
  std::pmr::vector<Interval> stores{&arena};
  std::pmr::vector<Interval> extents{&arena};
  std::pmr::vector<std::pair<void *, std::size_t>> wantedScratch{&arena};
  std::pmr::vector<Pool::Buffer> scratch{&arena};
  /// Device arrays, and their spares among the scratch.
  std::pmr::vector<std::pair<const void *, void *>> spares{&arena};
  /// Rows that were packed for this region alone.
  std::pmr::vector<Interval> packedCopies{&arena};
  DeviceAccess access;
  /// Numbers of pages that loads have found readable, each in the place that it hashes to.
  std::array<Address, 16> readablePages{};
  double enteredAt = 0;
  Attempt attempt;
  std::optional<profile::Scope> profiled;
  std::optional<Activity> launch;
  /// Under LOOPLIFT_VERIFY, what the region would have stored on the host.
  std::vector<DeviceResult> withheld;
  /// For that too: the bytes of each packed row that is written, and where they belong.
  std::vector<std::pair<Interval, Address>> packedRows;
  /// It runs once the lock is free, since it may take the C library's.
  std::function<void()> afterwards;
  /// Why the region cannot run on the device, if that is known.
  const char *obstacle = nullptr;
  /// It may still run, if it has a body for that.
  bool overlaps = false;
  /// Mirrors::buffersTaken at its start. Any more are for its kernels.
  unsigned long buffersAtStart = 0;
  /// For partial results or scalars.
  bool usesWorkspace = false;
  /// Its kernels use buffers that the site keeps.
  bool keepsBuffers = false;
  std::size_t scalarBytesUsed = 0;
  /// The slots that kernels have set, and a copy of them if there has been no launch since.
  Interval changedScalars;
  std::pmr::vector<char> scalars{&arena};
  /// It stays on the host for its cost alone; it was not even weighed; that run is to be timed.
  bool isTooSmall = false;
  bool isSkipped = false;
  bool timesHost = false;
  bool located = false;
  bool obtained = false;
  bool running = false;
  bool finished = false;
  /// Its writes may be undone.
  bool isSpeculative = false;
  /// It has started before, and was undone.
  bool isRetry = false;
  bool hasAlternative = false;
  bool maySetErrno = false;
  /// It uses device memory of the program's, so the host cannot run it.
  bool usesAdopted = false;
  /// The host runs it again, and keeps its own results.
  bool verifies = false;
  /// The loop has no annotation, so the host is no fallback for it.
  bool optional = false;
};

/// Ends a region that has started but changed nothing, and leaves the loop to the host. Returns
/// false.
bool abandonAfterUndoing(Region &region, const char *reason);

/// Reads the index arrays, and bounds the dimensions that they pick. False if it bounded none.
bool narrowByPicks(Region::State &state);

} // namespace looplift
