// Work on the device that uses host memory: before it, what it reads goes up and is guarded; after
// it, what it wrote and no guard covers comes home.
#pragma once

#include "memory/mirrors/Mirror.h"

#include <span>

namespace looplift {

struct DeviceUse {
  /// Each kind says all that those before it do.
  enum Kind : unsigned char {
    Reads,
    /// It may write some of the bytes, and other threads the rest.
    Writes,
    /// It writes every byte.
    Fills,
    /// It does so before it reads any.
    Overwrites,
  };

  Mirror *mirror;
  Interval range;
  Kind kind;
  const char *name;
};

/// The runtime's lock is held from `begin` to `end`.
class DeviceAccess {
public:
  void begin(std::span<const DeviceUse> uses, Account *account = nullptr);
  void end();

  template <class Work> static void bracket(std::initializer_list<DeviceUse> uses, Work work) {
    DeviceAccess access;
    access.begin(uses);
    work();
    access.end();
  }

private:
  struct WriteBack {
    Mirror *mirror;
    Interval range;
  };

  void uploadUnguarded(Mirror &mirror, std::span<const DeviceUse> uses);

  void upload(Mirror &mirror, const char *from, Interval range);

  PrivateVector<WriteBack> writeBacks_;
  Account *account_ = nullptr;
  bool marks_ = false;
};

/// Reads current values that may lie on stale pages, for a launcher. A few scalars are read from
/// the device, and remembered. Pages that hold any of `written` stay guarded in any case.
void readCurrent(Mirror &mirror, char *value, Interval range, Interval written);

} // namespace looplift
