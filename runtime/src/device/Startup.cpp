#include "device/Startup.h"

#include "device/Device.h"
#include "support/Threads.h"
#include "trace/Report.h"

#include <unistd.h>

namespace looplift::startup {
namespace {

/// Work on a helper thread.
class Job {
public:
  bool hasBegun() const { return owner_ != 0; }
  /// A forked child has no such thread.
  bool isOrphaned() const { return hasBegun() && owner_ != getpid(); }
  bool isOver() const { return done_ || isOrphaned(); }
  void await() const {
    if (owner_ == getpid()) done_.wait(false);
  }
  template <class Work> void begin(Work work) {
    owner_ = getpid();
    startHelper([this, work] {
      const NoThrow noThrow;
      work();
      done_ = true;
      done_.notify_all();
    });
  }

private:
  std::atomic<pid_t> owner_ = 0;
  std::atomic<bool> done_ = false;
};

constinit Job starting;
constinit Job loading;
const char *obstacle = nullptr;
bool libraryIsUsed = false;
std::atomic<bool> calledOff = false;

void await() {
  starting.await();
  loading.await();
}

[[gnu::destructor(103)]] void callOff() {
  calledOff = true;
  await();
}

/// CUDA must not shut down while it starts. The exit handlers that it adds meanwhile run after the
/// destructors of the exiting thread's variables.
struct AwaitAtExit {
  AwaitAtExit() = default;
  AwaitAtExit(const AwaitAtExit &) = delete;
  AwaitAtExit &operator=(const AwaitAtExit &) = delete;
  ~AwaitAtExit() { gettid() == getpid() ? callOff() : await(); }
};

template <class Work> void begin(Job &job, Work work) {
  static thread_local const AwaitAtExit awaitAtExit;
  pthread_atfork(await, nullptr, nullptr);
  job.begin(work);
}

} // namespace

bool isCalledOff() { return calledOff; }

bool isUnderWay() {
  return (starting.hasBegun() && !starting.isOver()) || (loading.hasBegun() && !loading.isOver());
}

bool ownsDevice() {
  static const bool owns = device::startsOnAnyThread();
  return owns;
}

bool awaitDevice() {
  starting.await();
  return !obstacle && !calledOff;
}

bool poll(bool wantsLibrary) {
  if (!ownsDevice() || starting.isOrphaned()) return true;
  const bool begins = !starting.hasBegun() && device::generation() == 0;
  if (begins) {
    trace("start the device in the background");
    begin(starting, [] { obstacle = device::start(); });
  }
  const bool lacksLibrary = wantsLibrary && !hasLibrary();
  if (lacksLibrary && !loading.hasBegun()) {
    trace("load the matrix library in the background");
    begin(loading, preloadLibrary);
  }
  return !begins && !lacksLibrary && (!starting.hasBegun() || starting.isOver());
}

const char *finish() {
  ownsDevice();
  if (starting.isOrphaned()) return "a forked process cannot use its parent's device";
  starting.await();
  // An exit handler may want the device after all.
  const bool wasCutShort = calledOff.exchange(false) && obstacle;
  return !starting.hasBegun() || wasCutShort ? device::start() : obstacle;
}

bool hasLibrary() { return !preloadLibrary || libraryIsUsed || loading.isOver(); }

void needsLibrary() { libraryIsUsed = true; }

} // namespace looplift::startup
