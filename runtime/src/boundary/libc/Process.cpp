#include "boundary/libc/Process.h"

#include "boundary/loading/CudaDriver.h"
#include "boundary/loading/Libraries.h"
#include "boundary/patching/Guarding.h"
#include "device/Device.h"
#include "device/Startup.h"
#include "looplift/host.h"
#include "memory/faults/Faults.h"
#include "memory/faults/Server.h"
#include "memory/host/Pins.h"
#include "trace/Report.h"

#include <cxxabi.h>

int looplift_started = 0;
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] void *__dso_handle;

namespace looplift::boundary {
namespace {

struct ExitHandler {
  void (*function)(void *);
  void *argument;
  void *object;
};

struct Postponed {
  std::vector<ExitHandler> handlers;
  std::mutex mutex;
};

int addExitHandler(void (*function)(void *), void *argument, void *object) {
  if (!InRuntime::inside()) return original<addExitHandler>(function, argument, object);
  auto &postponed = immortal<Postponed>();
  const std::scoped_lock lock(postponed.mutex);
  postponed.handlers.push_back({function, argument, object});
  return 0;
}

void finaliseObject(void *object) {
  auto &postponed = immortal<Postponed>();
  std::vector<ExitHandler> due;
  {
    const std::scoped_lock lock(postponed.mutex);
    std::erase_if(postponed.handlers, [&](const ExitHandler &handler) {
      return handler.object == object && (due.push_back(handler), true);
    });
  }
  // Those of CUDA's runtime would only free what the system is about to.
  if (object == &__dso_handle) due.clear();
  for (auto handler = due.rbegin(); handler != due.rend(); ++handler)
    handler->function(handler->argument);
  original<finaliseObject>(object);
}

/// Kernels are unregistered among the program's destructors, so loops run on the host from here on.
void stopLaunching(void * /*unused*/) {
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  if (mirrors->deviceRunning()) {
    mirrors->wait();
    if (!startup::ownsDevice()) mirrors->stopGuarding();
    if (Mirror::staleRuns != 0) device::prepareForExit();
  }
  mirrors->close("the program is exiting");
}

/// A library that was loaded after CUDA is also unloaded after it.
[[gnu::destructor(102)]] void fetchForLateLibraries() {
  if (Mirror::staleRuns == 0 || deviceLost()) return;
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  if (hasLateLibraries()) mirrors->stopGuarding();
}

/// Each thread's own, since two may fork at once.
thread_local LockedMirrors *forkLock = nullptr;

void lockForFork() {
  const NoThrow noThrow;
  forkLock = new LockedMirrors;
  (*forkLock)->toHost(allMemory, HostAccess::Read);
}

void unlockInChild() {
  server::forgetInChild();
  (*forkLock)->close("a forked process cannot use its parent's device");
  (*forkLock)->stopGuarding();
  delete forkLock;
}

void watchProcess() {
  // Ahead of the device's own handlers, whether or not those are postponed.
  (original<addExitHandler> ? original<addExitHandler> : abi::__cxa_atexit)(stopLaunching, nullptr,
                                                                            &__dso_handle);
  watchForks();
}

void checkSystem(const Mirrors &mirrors) {
  if (const char *reason = pages::checkSystem()) stopGuarding("%s", reason);
  if (!pins::start()) stopGuarding("the system lacks membarrier");
  char byte = 0;
  if (!cudaIsCovered()) device::download(&byte, mirrors.workspace(), 1);
  if (!cudaIsCovered()) stopGuarding("this version of CUDA hides its copies");
}

} // namespace

void watchForks() {
  static bool watches = false;
  if (!std::exchange(watches, true))
    pthread_atfork(lockForFork, [] { delete forkLock; }, unlockInChild);
}

const char *readyDevice(Mirrors &mirrors) {
  const bool wasStarted = mirrors.deviceStarted();
  if (const char *reason = mirrors.startDevice()) return reason;
  if (!wasStarted) {
    __atomic_store_n(&looplift_started, 1, __ATOMIC_RELAXED);
    watchProcess();
    if (!faults::installed()) neverGuard();
    if (mayGuard()) checkLibraries();
    if (mayGuard()) checkSystem(mirrors);
    tellWhyUnguarded();
  }
  if (!mirrors.isGuarding() && mayGuard() && checkLibraries() && mayGuard()) {
    server::start();
    mirrors.startGuarding();
  }
  return nullptr;
}

Hooks exitHooks() {
  return {hook<addExitHandler>("__cxa_atexit"), hook<finaliseObject>("__cxa_finalize")};
}

} // namespace looplift::boundary
