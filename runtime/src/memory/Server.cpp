#include "memory/Server.h"

#include "Report.h"
#include "Settings.h"
#include "support/KernelCall.h"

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
  CallStack caller{};
  Request *next = nullptr;
  Flag done{};
};

std::atomic<Request *> waiting = nullptr;
Flag hasWork;
std::atomic<bool> running = false;

[[noreturn]] void serve() {
  const NoThrow noThrow;
  while (true) {
    hasWork.waitAndLower();
    for (Request *request = waiting.exchange(nullptr); request;) {
      servedCaller = &request->caller;
      request->work(*LockedMirrors(), request->data);
      // The request is gone once it is done.
      std::exchange(request, request->next)->done.raise();
    }
  }
}

} // namespace

void start() {
  if (!running.exchange(true)) startHelper(serve);
}

void forgetInChild() { running = false; }

void run(void (*work)(Mirrors &, const void *), const void *data, const void *faultingCode) {
  if (!running || LockedMirrors::heldByThisThread()) {
    const NoThrow noThrow;
    return work(*LockedMirrors(), data);
  }
  // A handler that jumped out would leave the request dangling.
  const DeferSignals defer;
  Request request{work, data};
  if (settings().profiling()) request.caller = CallStack::here(faultingCode);
  request.next = waiting;
  while (!waiting.compare_exchange_weak(request.next, &request)) {
  }
  hasWork.raise();
  request.done.waitAndLower();
}

} // namespace looplift::server
