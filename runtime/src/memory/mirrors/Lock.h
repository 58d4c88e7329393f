// The runtime's one lock.
#pragma once

#include "memory/mirrors/Mirrors.h"
#include "support/KeepErrno.h"
#include "support/Threads.h"

#include <mutex>

namespace looplift {

/// Bit N - 1 is set if the program handles signal N. Those wait while the lock is held, since a
/// handler may touch an array. The others need not, which usually spares two system calls.
inline std::atomic<std::uint64_t> handledSignals = 0;

/// Holds back the program's signal handlers on this thread.
class DeferSignals {
public:
  DeferSignals();
  DeferSignals(const DeferSignals &) = delete;
  DeferSignals &operator=(const DeferSignals &) = delete;
  ~DeferSignals();

private:
  std::optional<std::uint64_t> before_;
};

/// The only way to the mirrors: holds the lock while it lives. They nest, since an error handler
/// may call exit.
class LockedMirrors {
public:
  LockedMirrors();
  /// Does not wait, and may then hold nothing.
  explicit LockedMirrors(std::try_to_lock_t);
  LockedMirrors(const LockedMirrors &) = delete;
  LockedMirrors &operator=(const LockedMirrors &) = delete;
  ~LockedMirrors();

  explicit operator bool() const { return holds_; }
  Mirrors &operator*() const { return immortal<Mirrors>(); }
  Mirrors *operator->() const { return &**this; }
  static bool heldByThisThread();

private:
  KeepErrno errno_;
  DeferSignals signals_;
  InRuntime inRuntime_;
  bool holds_ = true;
};

} // namespace looplift
