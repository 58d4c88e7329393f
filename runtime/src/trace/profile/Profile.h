// Gives each moment of a thread's time to one kind of work at one place in the source. That place
// is the thread's region, or else the host code that has called the runtime.
// The runtime's lock is held for all that records.
#pragma once

#include "trace/Report.h"
#include "trace/profile/DeviceQueue.h"

namespace looplift::profile {

/// On a terminal the runtime records just enough for its one line at exit.
enum class Detail { None, Losses, All };
inline Detail detail = Detail::None;
inline bool isOn() { return detail == Detail::All; }

/// On the main thread, before the program starts.
void start(Detail wanted);
void describeCard(const char *name, double bytesPerSecond, DeviceQueue::ReadTimer readTimer);
/// Ends the recording.
Recording &finish();

struct ThreadClock;
ThreadClock *ownClock();

/// While one lives, this thread's time is that of another, which waits for it.
class OnBehalfOf {
public:
  explicit OnBehalfOf(ThreadClock *other);
  OnBehalfOf(const OnBehalfOf &) = delete;
  OnBehalfOf &operator=(const OnBehalfOf &) = delete;
  ~OnBehalfOf();

private:
  ThreadClock *outer_;
};

/// Takes the thread's time while it lives, but for that of scopes inside it.
class Scope {
public:
  /// It may have begun at an earlier time.
  Scope(ActivityKind::Kind kind, const char *name, std::size_t bytes = 0, double since = 0);
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;
  ~Scope();

  /// Its region runs on the device, over so many bytes.
  void addRun(std::size_t bytes);
  void addWork(double work);

private:
  Entry *entry_ = nullptr;
  Entry *outer_ = nullptr;
  std::size_t bytes_;
  double start_ = 0;
};

/// Work that the device does after the host has gone on.
class QueuedWork {
public:
  QueuedWork(ActivityKind::Kind kind, const char *name, double work);
  bool wantsTimer() const { return DeviceQueue::wantsTimer(*launch_.pace, launch_.work); }
  void issued(void *timer);

private:
  DeviceQueue::Launch launch_;
};

/// The thread's time is that of its region's loop on the host, until the second.
void enterHostLoop(const char *reason);
void leaveHostLoop();

} // namespace looplift::profile
