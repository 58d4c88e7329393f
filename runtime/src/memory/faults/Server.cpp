#include "memory/faults/Server.h"

#include "memory/host/ThreadState.h"
#include "support/Clock.h"
#include "support/KernelCall.h"
#include "trace/Report.h"
#include "trace/profile/Profile.h"

#include <linux/futex.h>

#include <chrono>

namespace looplift::server {
namespace {

/// A flag that one thread waits for. Waking a thread takes longer than most requests, so the
/// waiter looks for a while before it sleeps.
class Flag {
public:
  void raise() {
    if (state_.exchange(Raised) == Sleeping) kernelCall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
  }

  void waitAndLower() {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds patience{200};
    const InRuntime inRuntime;
    for (const Clock::time_point start = Clock::now();
         state_ != Raised && Clock::now() - start < patience;)
      kernelCall(SYS_sched_yield);
    while (state_.exchange(Sleeping) != Raised)
      kernelCall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, Sleeping, 0);
    // A raise since then must not be lost.
    State sleeping = Sleeping;
    state_.compare_exchange_strong(sleeping, Lowered);
  }

private:
  enum State : int { Lowered, Raised, Sleeping };
  std::atomic<State> state_ = Lowered;
};

struct Request {
  void (*work)(Mirrors &, const void *);
  const void *data;
  /// For the profile.
  CallStack caller{};
  profile::ThreadClock *clock = nullptr;
  double since = 0;
  Request *next = nullptr;
  Flag done{};
};

std::atomic<Request *> waiting = nullptr;
Flag hasWork;
/// The process that has the thread, or zero.
std::atomic<pid_t> process = 0;

void perform(const Request &request) {
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  const CallStack *outer = std::exchange(servedCaller, &request.caller);
  {
    const profile::OnBehalfOf caller(request.clock);
    const profile::Scope scope(ActivityKind::Fault, "", 0, request.since);
    request.work(*mirrors, request.data);
  }
  servedCaller = outer;
}

/// Changing threads takes longer than most requests. With no handlers, this thread has not been
/// interrupted inside malloc. The child of a vfork must leave CUDA alone.
bool canServeItself() {
  return handledSignals == 0 && ThreadState::own().canCallDevice(__builtin_frame_address(0)) &&
         getpid() == process;
}

void describeCaller(Request &request, const void *faultingCode) {
  request.since = secondsNow();
  request.clock = profile::ownClock();
  // Unless a profile is wanted, a small stack must not be asked for the room to unwind it.
  if (profile::isOn() || ThreadState::own().canCallDevice(__builtin_frame_address(0)))
    request.caller = CallStack::here(faultingCode);
  else
    request.caller.frames[0] = addressOf(faultingCode);
}

[[noreturn]] void serve() {
  while (true) {
    hasWork.waitAndLower();
    for (Request *request = waiting.exchange(nullptr); request;) {
      perform(*request);
      // The request is gone once it is done.
      std::exchange(request, request->next)->done.raise();
    }
  }
}

} // namespace

void start() {
  if (process.exchange(getpid()) == 0) startHelper(serve);
}

void forgetInChild() { process = 0; }

void run(void (*work)(Mirrors &, const void *), const void *data, const void *faultingCode) {
  Request request{work, data};
  if (profile::detail != profile::Detail::None) describeCaller(request, faultingCode);
  if (process == 0 || LockedMirrors::heldByThisThread() || canServeItself())
    return perform(request);
  // A handler that jumped out would leave the request dangling.
  const DeferSignals defer;
  request.next = waiting;
  while (!waiting.compare_exchange_weak(request.next, &request)) {
  }
  hasWork.raise();
  request.done.waitAndLower();
}

} // namespace looplift::server
