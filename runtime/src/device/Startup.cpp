#include "device/Startup.h"

#include "device/Device.h"
#include "support/Threads.h"
#include "trace/Report.h"

#include <unistd.h>

namespace looplift::startup {
namespace {

/// The process that made the thread, or zero.
std::atomic<pid_t> owner = 0;
std::atomic<bool> done = false;
const char *obstacle = nullptr;

[[gnu::destructor(103)]] void await() {
  if (owner == getpid()) done.wait(false);
}

/// CUDA must not shut down while it starts. The exit handlers that it adds meanwhile run after the
/// destructors of the exiting thread's variables.
struct AwaitAtExit {
  AwaitAtExit() = default;
  AwaitAtExit(const AwaitAtExit &) = delete;
  AwaitAtExit &operator=(const AwaitAtExit &) = delete;
  ~AwaitAtExit() { await(); }
};

} // namespace

bool ownsDevice() {
  static const bool owns = device::startsOnAnyThread();
  return owns;
}

bool poll() {
  if (owner != 0) return done || owner != getpid();
  if (!ownsDevice()) return true;
  trace("start the device in the background");
  static thread_local const AwaitAtExit awaitAtExit;
  pthread_atfork(await, nullptr, nullptr);
  owner = getpid();
  startHelper([] {
    const NoThrow noThrow;
    obstacle = device::start();
    done = true;
    done.notify_all();
  });
  return false;
}

const char *finish() {
  ownsDevice();
  if (owner == 0) return device::start();
  if (owner != getpid()) return "a forked process cannot use its parent's device";
  await();
  return obstacle;
}

} // namespace looplift::startup
