#include "memory/mirrors/Lock.h"

#include "device/Device.h"
#include "support/KernelCall.h"

namespace looplift {
namespace {

std::mutex mutex;
thread_local int depth = 0;

} // namespace

DeferSignals::DeferSignals() {
  const std::uint64_t handled = handledSignals.load(std::memory_order_relaxed);
  if (handled != 0 && !InRuntime::inside())
    kernelCall(SYS_rt_sigprocmask, SIG_BLOCK, &handled, &before_.emplace(), sizeof handled);
}

DeferSignals::~DeferSignals() {
  if (before_) kernelCall(SYS_rt_sigprocmask, SIG_SETMASK, &*before_, 0, sizeof *before_);
}

LockedMirrors::LockedMirrors() {
  if (depth++ == 0) mutex.lock();
}

LockedMirrors::LockedMirrors(std::try_to_lock_t /*tag*/) : holds_(depth == 0 && mutex.try_lock()) {
  depth += holds_ ? 1 : 0;
}

LockedMirrors::~LockedMirrors() {
  if (!holds_ || --depth != 0) return;
  device::leave();
  mutex.unlock();
}

bool LockedMirrors::heldByThisThread() { return depth > 0; }

} // namespace looplift
