#include "memory/faults/Faults.h"

#include "memory/faults/Server.h"
#include "support/KernelCall.h"
#include "trace/Report.h"

#include <ucontext.h>

#include <cstring>

namespace looplift::faults {
namespace {

std::atomic<SetAction> setRealAction = nullptr;
struct sigaction programsAction;
thread_local bool blocked = false;
/// Another thread or process sent the signal while it seemed blocked.
thread_local bool pending = false;

void sendToThisThread() { kernelCall(SYS_tgkill, getpid(), gettid(), SIGSEGV); }

/// False if no guard caused the fault.
bool serve(Address address, const ucontext_t &context) {
  const pages::State state = pages::stateOf(address);
  if (state < pages::ReadOnly) {
    // Another thread may just have lifted the guard.
    static thread_local unsigned long retriedAt = 0;
    const unsigned long now = pages::generation();
    return std::exchange(retriedAt, now) != now;
  }
#ifdef __x86_64__
  const bool writes = (context.uc_mcontext.gregs[REG_ERR] & 2) != 0;
  const bool executes = (context.uc_mcontext.gregs[REG_ERR] & 16) != 0;
  const void *code = pointerTo(context.uc_mcontext.gregs[REG_RIP]);
#else
  const bool writes = true;
  const bool executes = false;
  const void *code = &context;
#endif
  const HostAccess access = writes || executes ? HostAccess::Write : HostAccess::Read;
  server::run([&](Mirrors &mirrors) { mirrors.serveFault(address, access); }, code);
  return true;
}

void passToProgram(siginfo_t *info, ucontext_t *context) {
  const struct sigaction action = programsAction;
  const bool wasSent = info->si_code <= 0;
  if (wasSent && (blocked || action.sa_handler == SIG_IGN)) {
    pending = blocked;
    return;
  }
  if (blocked || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    const struct sigaction fatal{};
    setRealAction.load()(SIGSEGV, &fatal, nullptr);
    // A real fault happens again, where it did.
    if (wasSent) sendToThisThread();
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) programsAction.sa_handler = SIG_DFL;
  // The kernel's part of a context holds only the first word of the mask.
  std::uint64_t mask = 0;
  std::uint64_t added = 0;
  std::memcpy(&mask, &context->uc_sigmask, sizeof mask);
  std::memcpy(&added, &action.sa_mask, sizeof added);
  mask = (mask | added) & ~(std::uint64_t{1} << (SIGSEGV - 1));
  kernelCall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
  if ((action.sa_flags & SA_SIGINFO) != 0)
    action.sa_sigaction(SIGSEGV, info, context);
  else
    action.sa_handler(SIGSEGV);
}

void handle(int /*signal*/, siginfo_t *info, void *context) {
  if (runningKernel && info->si_code > 0) {
    const NoThrow noThrow;
    fail(looplift_device_error, "the kernel %s touched memory that is not the device's",
         runningKernel);
  }
  auto *machine = static_cast<ucontext_t *>(context);
  if (info->si_code != SEGV_ACCERR || !serve(addressOf(info->si_addr), *machine))
    passToProgram(info, machine);
}

void setOwnAction() {
  struct sigaction own{};
  own.sa_sigaction = handle;
  own.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | (programsAction.sa_flags & SA_RESTART);
  sigfillset(&own.sa_mask);
  sigdelset(&own.sa_mask, SIGSEGV);
  setRealAction.load()(SIGSEGV, &own, nullptr);
}

} // namespace

void install(SetAction setAction) {
  setAction(SIGSEGV, nullptr, &programsAction);
  setRealAction = setAction;
  setOwnAction();
}

bool installed() { return setRealAction != nullptr; }

bool isOwn(const struct sigaction &action) { return action.sa_sigaction == handle; }

void exchangeAction(const struct sigaction *action, struct sigaction *old) {
  const struct sigaction before = programsAction;
  if (action) {
    programsAction = *action;
    setOwnAction();
  }
  if (old) *old = before;
}

bool seemsBlocked() { return blocked; }

void setSeemsBlocked(bool nowBlocked) {
  blocked = nowBlocked;
  if (!blocked && std::exchange(pending, false)) sendToThisThread();
}

} // namespace looplift::faults
